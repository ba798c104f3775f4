"""Runs the demo. It only feeds a camera's folder, and asks the API what happened."""

import shutil
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

from rich.console import Console

from parkstill_cli.client.api import ApiClient, connect
from parkstill_cli.client.models import CameraOverview
from parkstill_cli.demo.processes import Process, free_port, started, wait_for
from parkstill_cli.demo.replay import Replay, recorded_replay, simulated_replay
from parkstill_core.errors import InputError, ParkstillError
from parkstill_core.media.footage import Shot
from parkstill_core.media.images import encode_jpeg
from parkstill_core.overlay import draw_spaces
from parkstill_core.wire.status import Status
from parkstill_core.wire.status_csv import Report, write_reports
from parkstill_server.auth.admin_token import FILE_NAME

NAME = "demo"
_MARKER = "made-by-parkstill-demo"


def run_demo(frames: Path | None, layout: Path | None, out: Path, stay: bool) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # So that the processes are stopped too.
    replay = recorded_replay(frames, layout) if frames else simulated_replay()
    _clear(out)
    with ExitStack() as processes:
        demo = _Demo(replay, out, processes)
        later_days = demo.onboard()
        demo.go_live(later_days)
        demo.summarise(stay)


def _clear(out: Path) -> None:
    if (out / _MARKER).exists():
        shutil.rmtree(out)
    elif out.exists() and any(out.iterdir()):
        raise InputError(f"{out} holds files that the demo did not make: choose another --out")
    (out / "camera").mkdir(parents=True)
    (out / _MARKER).touch()


class _Demo:
    def __init__(self, replay: Replay, out: Path, stack: ExitStack) -> None:
        self._replay, self._out, self._stack = replay, out, stack
        self._console = Console(markup=False, highlight=False, soft_wrap=True)
        self._processes: list[Process] = []
        self._port = free_port()
        self._last_fed: Shot | None = None
        self._heading(f"The camera shows {replay.description}.")
        self._api = self._start_server()
        self._start_agent()

    def onboard(self) -> list[list[Shot]]:
        """Feeds a day at a time until a student passes the gate, and returns the days left."""
        self._heading("Onboarding: the agent uploads frames and the teacher labels their spaces.")
        days = [list(day) for day in self._replay.days]
        fed = 0
        for number in range(1, len(days)):
            # A day is over when the next one's first frame arrives.
            fed += self._feed(days[number - 1])
            while days[number] and not self._feed([days[number].pop(0)]):
                pass
            fed += 1
            if self._camera().layout_version is None and not self._find_spaces(number, fed):
                continue
            camera = self._wait_for_labels(fed)
            progress = camera.progress
            self._detail(
                f"day {number}: {progress.frames_labelled} frames labelled; sure of "
                f"{progress.confident_occupied} occupied and {progress.confident_empty} empty"
            )
            if camera.state == "training" and self._train():
                return days[number:]
        if self._camera().layout_version is None:
            raise ParkstillError("no parking was found in these frames: give their layout")
        raise ParkstillError("no student passed the gate before the frames ran out")

    def go_live(self, days: list[list[Shot]]) -> None:
        self._heading("Live: the agent runs the student and sends only CSV.")
        self._wait_for_finder()
        agent_log = self._processes[-1].log
        self._wait("the agent's model", lambda: "using model" in agent_log.read_text())
        before = _frames_processed(self._camera())
        shots = [shot for day in days for shot in day]
        count = self._feed(shots)
        # The last frame stays in view, as the present.
        assert self._last_fed is not None
        now = datetime.now(UTC).replace(microsecond=0)
        self._feed([Shot(self._last_fed.name, now, self._last_fed.content)])
        self._wait("the last report", lambda: self._updated_at() == now)
        uploaded = _frames_processed(self._camera()) - before
        self._detail(f"{count + 1} frames judged on the edge, {uploaded} uploaded")

    def summarise(self, stay: bool) -> None:
        assert self._last_fed is not None
        spaces = self._api.spaces(NAME)
        statuses = {space.space_id: Status(space.status) for space in spaces}
        picture = self._out / "lot.jpg"
        layout = self._api.layout(NAME)
        drawn = draw_spaces(
            self._last_fed.pixels(), layout, [statuses[s] for s in layout.space_ids]
        )
        picture.write_bytes(encode_jpeg(drawn))

        self._heading(f"Now, in {self._replay.description}:")
        now = self._api.occupancy(NAME)
        self._detail(f"{now.occupied} occupied, {now.empty} empty, {now.unknown} unknown")
        self._detail(f"picture: {picture} (orange is occupied, filled blue is empty)")
        frame_bytes = len(self._last_fed.data())
        csv_bytes = len(write_reports([Report(datetime.now(UTC), statuses, 1)]))
        self._detail(
            f"bytes saved: {frame_bytes - csv_bytes:,} on this frame, of {frame_bytes:,}. A CSV of "
            f"every space is {csv_bytes:,}, and the agent mostly sends just the changes"
        )
        key = self._api.add_reader("planner").token
        if not stay:
            self._heading("To query it and see its dashboard, start the server again:")
            self._detail(
                f"{sys.argv[0]} serve --data-dir {self._out / 'server'} --port {self._port}"
            )
        self._heading("A planner asks:")
        for query in ("occupancy", "history?step=1h"):
            self._detail(
                f"curl -H 'Authorization: Bearer {key}' '{self._api.server}/v1/lots/{NAME}/{query}'"
            )
        self._heading(f"The dashboard: {self._api.server}/#/lots/{NAME}")
        self._detail(f"sign in as a planner with the key {key}")
        self._detail(
            f"or, to see the camera too, with the token in {self._out / 'server' / FILE_NAME}"
        )
        if stay:
            self._heading("Serving until Ctrl-C.")
            with suppress(KeyboardInterrupt):
                self._processes[0].handle.wait()

    def _start_server(self) -> ApiClient:
        data_dir, address = self._out / "server", f"http://127.0.0.1:{self._port}"
        self._start(
            ["parkstill", "serve", f"--port={self._port}", f"--data-dir={data_dir}"], "server"
        )

        def answering() -> ApiClient | None:
            with suppress(ParkstillError):
                api = connect(address, None, data_dir)
                api.save_lot(NAME, self._replay.lot_name, "UTC")
                return api
            return None

        api = wait_for("the server", answering, self._processes)
        self._detail(f"server and jobs started at {address}")
        return api

    def _start_agent(self) -> None:
        token = self._api.add_camera(NAME, NAME, self._replay.onboarding_days).token
        if layout := self._replay.layout:
            self._api.set_layout(NAME, layout)
        options = {
            "server": self._api.server,
            "camera": NAME,
            "source": self._out / "camera",
            "data-dir": self._out / "agent",
            "poll": 0.5,
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        self._start(["parkstill-edge", "run", *flags], "agent", PARKSTILL_TOKEN=token)
        spaces = f"of {len(layout.spaces)} spaces" if layout else "with no spaces drawn"
        self._detail(f"agent started for a camera {spaces}")

    def _start(self, command: list[str], name: str, **variables: str) -> None:
        log = self._out / f"{name}.log"
        self._processes.append(self._stack.enter_context(started(command, log, **variables)))

    def _find_spaces(self, day: int, frames: int) -> bool:
        """Lets the server look at that many frames. Returns whether it has adopted spaces."""
        self._wait_for_camera(
            "the frames",
            lambda seen: seen.progress.frames_waiting + _frames_processed(seen) >= frames,
        )
        self._wait_for_finder()
        found, is_adopted = self._api.proposal(NAME), self._camera().layout_version is not None
        self._detail(
            f"day {day}: {len(found.spaces)} spaces found in {found.frames_seen} frames"
            + ", and adopted as found, not checked" * is_adopted
        )
        return is_adopted

    def _wait_for_finder(self) -> None:
        self._wait_for_camera("the spaces", lambda _: not self._api.proposal(NAME).looking)

    def _train(self) -> bool:
        self._heading("Training: a worker fine-tunes the student on the teacher's labels.")
        camera = self._wait_for_camera("the gate", lambda seen: seen.state != "training")
        assert camera.last_training is not None
        gate = camera.last_training.gate
        self._detail(f"gate {'passed' if gate.passed else 'refused'}: {gate.reason}")
        return gate.passed

    def _feed(self, shots: list[Shot]) -> int:
        """Puts the readable frames where the agent watches, and gives their number."""
        count = 0
        for shot in shots:
            try:
                shot.pixels()
            except InputError as error:
                self._detail(f"skipped {shot.name}: {error}")
                continue
            name = f"{shot.captured_at:%Y-%m-%d_%H_%M_%S.%f}{Path(shot.name).suffix}"
            arriving = self._out / "arriving"
            arriving.write_bytes(shot.data())
            count += not (self._out / "camera" / name).exists()
            arriving.replace(self._out / "camera" / name)
            self._last_fed = shot
        return count

    def _camera(self) -> CameraOverview:
        camera = self._api.camera(NAME)
        for job in camera.failing_jobs:
            raise ParkstillError(f"the {job.job} job failed: {job.reason}")
        return camera

    def _updated_at(self) -> datetime | None:
        updated_at = self._api.occupancy(NAME).updated_at
        return datetime.fromisoformat(updated_at) if updated_at else None

    def _wait_for_labels(self, frames: int) -> CameraOverview:
        return self._wait_for_camera("the labels", lambda seen: _frames_processed(seen) >= frames)

    def _wait_for_camera(
        self, what: str, ready: Callable[[CameraOverview], bool]
    ) -> CameraOverview:
        self._wait(what, lambda: ready(self._camera()))
        return self._camera()

    def _wait(self, what: str, ready: Callable[[], bool]) -> None:
        with self._console.status(f"waiting for {what}"):
            wait_for(what, ready, self._processes)

    def _heading(self, text: str) -> None:
        self._console.print(text, style="bold")

    def _detail(self, text: str) -> None:
        self._console.print(f"  {text}")


def _frames_processed(camera: CameraOverview) -> int:
    """Counts the uploaded frames that the server has finished with."""
    return camera.progress.frames_labelled + camera.progress.frames_unusable
