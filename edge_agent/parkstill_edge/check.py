"""`parkstill-edge check`: tries each thing that the agent depends on, and changes nothing."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from parkstill_core.errors import ParkstillError
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.media.annotation import save_picture
from parkstill_core.media.footage import Shot, read_footage
from parkstill_core.media.images import Pixels, size_of
from parkstill_core.overlay import draw_spaces
from parkstill_core.view.monitor import ViewMonitor
from parkstill_core.wire.status import count_statuses, statuses_of
from parkstill_edge.active_config import ActiveConfig, assigned, local_config, verify_model
from parkstill_edge.client import Client, LinkError
from parkstill_edge.clock import Clock
from parkstill_edge.settings import Settings
from parkstill_edge.sources.choose import check_address, is_camera, open_camera, public_name


@dataclass(frozen=True)
class Finding:
    subject: str
    ok: bool
    detail: str


class Checkup:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._clock = Clock()
        self._orders = (
            local_config(settings.layout, settings.model) if settings.layout else ActiveConfig()
        )

    def findings(self, out: Path) -> Iterator[Finding]:
        """One failure does not stop the checks that do not depend on it."""
        if self._settings.server:
            with closing(Client(self._settings, self._clock)) as client:
                yield from self._server(client)
        try:
            frame = self._take_frame()
        except ParkstillError as error:
            yield Finding("source", False, str(error))
            return
        width, height = size_of(frame)
        name = public_name(self._settings.address)
        yield Finding("source", True, f"a {width}x{height} frame from {name}")
        if layout := self._orders.layout:
            sight = ViewMonitor(layout).inspect(frame, self._clock.now())
            student = Student(self._orders.model or BASE_STUDENT.read_bytes())
            statuses = statuses_of(np.where(sight.hidden, np.nan, student.judge(frame, layout)))
            detail = sight.fault.detail if sight.fault else count_statuses(statuses)
            yield Finding("view", sight.fault is None, detail)
            frame = draw_spaces(frame, layout, statuses)
        save_picture(out, frame)
        yield Finding("picture", True, f"saved as {out}")

    def _server(self, client: Client) -> Iterator[Finding]:
        reached = Finding("server", True, f"{self._settings.server} answers")
        try:
            assignment = client.assignment()
        except LinkError as error:
            if error.status in (401, 403):
                yield reached
                yield Finding("token", False, str(error))
            else:
                yield Finding("server", False, str(error))
            return
        yield reached
        yield Finding("token", True, f"camera {self._settings.camera} is {assignment.state}")
        side = "ahead of" if self._clock.system_error > 0 else "behind"
        gap = f"{abs(self._clock.system_error):.0f} s {side} the server's"
        yield Finding("clock", not self._clock.is_wrong, gap if self._clock.offset else "in step")
        try:
            if assignment.layout_version is None:
                yield Finding("layout", True, "none yet: draw one on the saved picture")
                return
            layout = client.layout()
            self._orders = assigned(assignment, layout, None)
            yield Finding("layout", True, f"version {layout.version}, {len(layout.spaces)} spaces")
            if assignment.model_sha256 is None:
                yield Finding("model", True, "none yet: the picture shows the base student")
                return
            model = client.model()
            verify_model(model, assignment.model_sha256)
            self._orders = replace(self._orders, model=model)
            yield Finding("model", True, f"{assignment.model_sha256[:12]} runs")
        except ParkstillError as error:
            yield Finding("model" if self._orders.layout else "layout", False, str(error))

    def _take_frame(self) -> Pixels:
        address = self._settings.address
        check_address(address)
        if is_camera(address):
            with closing(open_camera(self._settings, interval=0)) as camera:
                return Shot("camera", self._clock.now(), camera.grab()).pixels()
        path = Path(address)
        shots = read_footage(path)
        return (list(shots)[-1] if path.is_dir() else next(shots)).pixels()
