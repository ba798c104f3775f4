"""A simulated live camera whose free bays are repainted for good, with no operator to notice.

python -m benchmarks.new_look

The server, the agent, the teacher, the training and the gate are the real ones. The camera sends a
frame every 90 minutes. Each release is scored afterwards on frames that nothing has seen.
"""

import tempfile
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import print_table
from parkstill_cli.demo.simulation import UNLIT_HOURS, SimulatedLot
from parkstill_core.inference.student import Student
from parkstill_core.media.images import encode_jpeg
from parkstill_edge.agent import Agent
from parkstill_edge.settings import Settings as AgentSettings
from parkstill_learning.evaluation.scores import score
from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.jobs.registry import QUEUES
from parkstill_server.jobs.worker import Worker
from tests.servers import running_server

FIRST_DAY = datetime(2026, 3, 1)
ONBOARDING_DAYS, REPAINTED_ON, MOST_DAYS = 3, 31, 55


class RepaintableLot(SimulatedLot):
    def repaint(self):
        """Paints each bay green, with a white ring."""
        for bay in self._bays.values():
            x, y = bay.mean(axis=0).astype(int).tolist()
            cv2.rectangle(self._ground, (x - 46, y - 92), (x + 46, y + 92), (50, 140, 80), -1)
            cv2.circle(self._ground, (x, y), 30, (235, 235, 235), 6)


def times_of(day):
    return [FIRST_DAY + timedelta(days=day - 1, minutes=90 * step) for step in range(16)]


def fresh_frames(lot):
    lit = [at for day in (70, 71) for at in times_of(day) if at.hour not in UNLIT_HOURS]
    return list(lot.frames(lit))


def shares(model, layout, frames):
    student = Student(model)
    answers = np.concatenate([student.judge(frame, layout) for frame, _ in frames])
    scores = score(answers, np.concatenate([truth for _, truth in frames]).astype(np.float32))
    return f"{scores.wrong:.1%}", f"{scores.unknown:.1%}"


def live_through(folder, server, worker):
    lot, watched, models = RepaintableLot(seed=3), folder / "camera", {}
    watched.mkdir()
    token = server.add_camera("gate", lot.layout, days=ONBOARDING_DAYS)
    server.call("PUT", "cameras/gate/spot-checks", json={})
    login = {"server": server.url, "camera": "gate", "token": token, "data_dir": folder / "agent"}
    old_look, before = fresh_frames(lot), None
    for day in range(1, MOST_DAYS + 1):
        if day == REPAINTED_ON:
            lot.repaint()
            print(f"day {day}: the bays are repainted")
        for at, (frame, _) in zip(times_of(day), lot.frames(times_of(day)), strict=True):
            (watched / f"{at:%Y-%m-%d_%H_%M_%S}.jpg").write_bytes(encode_jpeg(frame))
        Agent(AgentSettings.read(**login, source=str(watched), once=True)).run()
        while any(map(worker.run_next, QUEUES)):
            pass
        camera, state = server.camera("gate"), server.get("cameras/gate/spot-checks")
        if (now := (camera["release"], camera["learning"])) != before:
            print(f"day {day}: release {now[0]}, {now[1]}. {state['disagreement'] or ''}")
        before = now
        if camera["release"]:
            models[camera["release"]] = server.http.get("/v1/cameras/gate/model").content
        if len(models) > 1 and server.get("cameras/gate/releases")[-1]["teacher_sure"] > 15:
            print(state["retraining"]["detail"])
            print(f"frames ever stored: {len(list(folder.glob('server/store/*/*/frames/*/*')))}\n")
            break

    looks = old_look, fresh_frames(lot)
    print(f"On {len(old_look) * len(lot.layout.spaces)} crops of each look:")
    print_table(
        ["Release", "Old look, wrong", "Unknown", "New look, wrong", "Unknown"],
        [
            [number, *(share for look in looks for share in shares(model, lot.layout, look))]
            for number, model in models.items()
        ],
    )


def main(folder):
    with (
        running_server(folder / "server", "--no-jobs") as server,
        closing(Backend(Settings(data_dir=folder / "server", quiet_seconds=0))) as backend,
    ):
        live_through(folder, server, Worker(backend))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
