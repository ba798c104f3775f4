"""A simulated live camera whose free bays are repainted for good, with no operator to notice.

python -m benchmarks.new_look

The server, the agent, the teacher, the training and the gate are the real ones. The camera sends a
frame every 90 minutes. Afterwards other real students are put to the same gate, on the crops that
the camera gathered. Every student is scored on frames that nothing has seen. It fails if the camera
does not recover, or if the gate passes a student that is worse than the one that it would replace.
"""

import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import print_table
from parkstill_cli.demo.simulation import UNLIT_HOURS, SimulatedLot
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.media.images import encode_jpeg
from parkstill_core.wire.status import FIRM
from parkstill_edge.agent import Agent
from parkstill_edge.settings import Settings as AgentSettings
from parkstill_learning.distill import run_gate
from parkstill_learning.evaluation.scores import score
from parkstill_learning.export import export_student
from parkstill_learning.gate.labels import check_labels
from parkstill_learning.gate.succession import check_succession
from parkstill_learning.labels.table import LabelTable
from parkstill_learning.weights import read_weights, shipped_path
from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.jobs.registry import QUEUES
from parkstill_server.jobs.worker import Worker
from parkstill_server.sites.cameras import get_camera
from parkstill_server.spot_checks.labelled_crops import LabelledCrops
from parkstill_server.spot_checks.retraining import gathered_days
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


def scores_of(model, layout, frames):
    student = Student(model)
    answers = np.concatenate([student.judge(frame, layout) for frame, _ in frames])
    return score(answers, np.concatenate([truth for _, truth in frames]).astype(np.float32))


def gathered_crops(backend):
    """Reads the training crops into memory, since their files go when the retraining ends."""
    with backend.database.read() as connection:
        camera = get_camera(connection, "gate")
        stored = LabelledCrops(backend.store, connection, camera)
        sheets = stored.for_training(gathered_days(connection, camera))
    return [replace(sheet, read=partial(bytes, sheet.read())) for sheet in sheets]


def live_through(folder, lot, server, backend):
    """Runs the camera until a second release serves. Gives both, and the crops of the second."""
    watched, worker = folder / "camera", Worker(backend)
    watched.mkdir()
    token = server.add_camera("gate", lot.layout, days=ONBOARDING_DAYS)
    server.call("PUT", "cameras/gate/spot-checks", json={})
    login = {"server": server.url, "camera": "gate", "token": token, "data_dir": folder / "agent"}
    releases, before = {}, None
    for day in range(1, MOST_DAYS + 1):
        if day == REPAINTED_ON:
            lot.repaint()
            print(f"day {day}: the bays are repainted")
        for at, (frame, _) in zip(times_of(day), lot.frames(times_of(day)), strict=True):
            (watched / f"{at:%Y-%m-%d_%H_%M_%S}.jpg").write_bytes(encode_jpeg(frame))
        Agent(AgentSettings.read(**login, source=str(watched), once=True)).run()
        for queue in QUEUES:
            crops = gathered_crops(backend)
            while worker.run_next(queue):
                pass
        camera, state = server.camera("gate"), server.get("cameras/gate/spot-checks")
        frames = server.get("cameras/gate/privacy")["frames"]
        now = f"release {camera['release']}, {camera['learning']}, {frames} frames"
        if any(problem["code"] == "withheld" for problem in server.get("lots/lot/problems")):
            now += ", statuses withheld"
        if now != before:
            print(f"day {day}: {now}. {state['disagreement'] or ''}", flush=True)
        before = now
        if number := camera["release"]:
            releases[f"Release {number}"] = server.http.get("/v1/cameras/gate/model").content
        if len(releases) > 1:
            print(state["retraining"]["detail"], end="\n\n")
            return releases, crops
    sys.exit(f"the camera did not recover: {state}")


def try_the_gate(releases, students, crops, new_look):
    """Offers each student in place of each release, as the retraining job offers its own."""
    table = LabelTable(sorted(crops, key=lambda frame: frame.local_time))
    costs = {name: each.wrong + (1 - FIRM) * each.unknown for name, each in new_look.items()}
    rows = []
    for serving, offered in product(releases, students):
        if offered != serving:
            gate = run_gate(students[offered], table, check_labels(table), releases[serving])
            if gate.passed:
                gate = check_succession(gate, students[offered], releases[serving], crops, [])
            is_worse = costs[offered] > costs[serving]
            rows.append([serving, offered, str(is_worse), str(gate.passed), gate.reason])
    print_table(["Serving", "Offered", "Is worse", "Passed", "Reason"], rows)
    if any(row[2:4] == ["True", "True"] for row in rows):
        sys.exit("the gate passed a worse student")


def main(folder):
    lot = RepaintableLot(seed=3)
    old_frames = fresh_frames(lot)
    with (
        running_server(folder / "server", "--no-jobs") as server,
        closing(Backend(Settings(data_dir=folder / "server", quiet_seconds=0))) as backend,
    ):
        releases, crops = live_through(folder, lot, server, backend)

    paper = export_student(read_weights(shipped_path("student", "paper-custom")))
    students = releases | {"The base student": BASE_STUDENT.read_bytes(), "The paper's": paper}
    old_look, new_look = (
        {name: scores_of(model, lot.layout, frames) for name, model in students.items()}
        for frames in (old_frames, fresh_frames(lot))
    )
    print(f"On {len(old_frames) * len(lot.layout.spaces)} crops of each look:")
    print_table(
        ["Student", "Old look, wrong", "Unknown", "New look, wrong", "Unknown"],
        [[name, *shares(old_look[name]), *shares(new_look[name])] for name in students],
    )
    try_the_gate(releases, students, crops, new_look)


def shares(scores):
    return f"{scores.wrong:.1%}", f"{scores.unknown:.1%}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
