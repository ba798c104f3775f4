"""Tries each thing that the agent depends on, for `parkstill-edge check`. It changes nothing."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

from parkstill_core.errors import ParkstillError
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.media.annotation import save_picture
from parkstill_core.media.footage import Shot, read_footage
from parkstill_core.media.images import Pixels, size_of
from parkstill_core.overlay import draw_spaces
from parkstill_core.pipeline import Pipeline
from parkstill_core.wire.status import count_statuses
from parkstill_edge.active_config import ActiveConfig, assigned_config, local_config, verify_model
from parkstill_edge.clock import Clock
from parkstill_edge.settings import Settings
from parkstill_edge.sources.opening import check_address, is_camera, open_camera, public_name
from parkstill_edge.uplink.client import LinkError, ServerClient, connect

_AT_ONCE = 8


@dataclass(frozen=True)
class CheckResult:
    subject: str
    ok: bool
    detail: str


def check_site(cameras: Mapping[str, Settings], out: Path) -> Iterator[CheckResult]:
    """Checks cameras side by side, and saves each one's picture under `out` with its id added."""

    def results(name: str) -> list[CheckResult]:
        own_out = out.with_stem(f"{out.stem}-{name}")
        found: list[CheckResult] = []
        try:
            found += SetupCheck(cameras[name]).results(own_out)
        except (ParkstillError, OSError) as error:
            found.append(CheckResult("file", False, str(error)))
        return [CheckResult("camera", all(result.ok for result in found), name), *found]

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for found in pool.map(results, cameras):
            yield from found


class SetupCheck:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._clock = Clock()
        self._config = (
            local_config(settings.layout, settings.model) if settings.layout else ActiveConfig()
        )

    def results(self, out: Path) -> Iterator[CheckResult]:
        """Runs the checks. One failure does not stop those that do not depend on it."""
        if self._settings.server:
            with connect(str(self._settings.server)) as http:
                yield from self._server(ServerClient(self._settings, self._clock, http))
        try:
            frame = self._take_frame()
        except ParkstillError as error:
            yield CheckResult("source", False, str(error))
            return
        width, height = size_of(frame)
        name = public_name(self._settings.address)
        yield CheckResult("source", True, f"a {width}x{height} frame from {name}")
        if layout := self._config.layout:
            student = Student(self._config.model or BASE_STUDENT.read_bytes())
            observation = Pipeline(layout, student.judge).observe_alone(frame)
            fault, statuses = observation.view.fault, observation.statuses
            yield CheckResult(
                "view", not fault, fault.detail if fault else count_statuses(statuses)
            )
            frame = draw_spaces(frame, layout, statuses)
        save_picture(out, frame)
        yield CheckResult("picture", True, f"saved as {out}")

    def _server(self, client: ServerClient) -> Iterator[CheckResult]:
        reached = CheckResult("server", True, f"{self._settings.server} answers")
        try:
            assignment = client.assignment()
        except LinkError as error:
            if error.status in (401, 403):
                yield reached
                yield CheckResult("token", False, str(error))
            else:
                yield CheckResult("server", False, str(error))
            return
        yield reached
        yield CheckResult("token", True, f"camera {self._settings.camera} is {assignment.state}")
        if client.time_is_in_doubt:  # A first-release server: asking it would change its health.
            now = self._clock.now()
            self._clock.compare(now + timedelta(seconds=client.date_ahead or 0), now)
        side = "ahead of" if self._clock.system_error > 0 else "behind"
        gap = f"{abs(self._clock.system_error):.0f} s {side} the server's"
        yield CheckResult(
            "clock", not self._clock.is_wrong, gap if self._clock.offset else "in step"
        )
        try:
            if assignment.layout_version is None:
                yield CheckResult("layout", True, "none yet: the server finds the spaces")
                return
            layout = client.layout()
            self._config = assigned_config(assignment, layout, None)
            yield CheckResult(
                "layout", True, f"version {layout.version}, {len(layout.spaces)} spaces"
            )
            if assignment.model_sha256 is None:
                yield CheckResult("model", True, "none yet: the picture shows the base student")
                return
            model = client.model()
            verify_model(model, assignment.model_sha256)
            self._config = replace(self._config, model=model)
            yield CheckResult("model", True, f"{assignment.model_sha256[:12]} runs")
        except ParkstillError as error:
            yield CheckResult("model" if self._config.layout else "layout", False, str(error))

    def _take_frame(self) -> Pixels:
        address = self._settings.address
        check_address(address)
        if is_camera(address):
            with closing(open_camera(self._settings, interval=0)) as camera:
                return Shot("camera", self._clock.now(), camera.grab()).pixels()
        path = Path(address)
        shots = read_footage(path)
        return (list(shots)[-1] if path.is_dir() else next(shots)).pixels()
