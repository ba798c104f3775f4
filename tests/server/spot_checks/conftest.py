"""A live camera, an agent's crops of it, and a teacher that reads one pixel of each."""

from datetime import UTC, datetime, timedelta
from functools import cache
from hashlib import sha256

import cv2
import numpy as np
import pytest

from parkstill_core.crop_sheets import draw_sheets
from parkstill_core.inference.student import Student
from parkstill_core.media.images import decode_image
from parkstill_core.view.monitor import ViewMonitor
from parkstill_core.wire.crops import CropRequest
from parkstill_core.wire.status import statuses_of
from parkstill_server.jobs import checking
from tests.core.scenes import CORNERS, LAYOUT, draw_lot, red_car_student
from tests.server.learning.test_onboarding import release

START = datetime(2026, 3, 2, 12, tzinfo=UTC)
SUMMER, AUTUMN = "summer", "autumn"
SUMMER_STUDENT, AUTUMN_STUDENT = red_car_student(), red_car_student(-0.3)


class PixelTeacher:
    def judge(self, frame, layout):
        middles = [space.polygon.mean(axis=0).astype(int) for space in layout.spaces]
        return np.array([0.99 if frame[y, x, 1] < 70 else 0.01 for x, y in middles], np.float32)


def cars_in(number):
    return {place for place in range(12) if (place + number) % 2}


def draw_season(season, number):
    """In autumn red leaves lie in the free bays and cars are blue, which fools a summer student."""
    frame = draw_lot(cars_in(number))
    for place, (x, y) in enumerate(CORNERS if season == AUTUMN else ()):
        colour = (40, 40, 120) if place in cars_in(number) else (200, 120, 40)
        cv2.rectangle(frame, (x + 14, y + 10), (x + 66, y + 90), colour, -1)
    return frame


@cache
def _all_spaces(season, parity, model):
    frame, request = draw_season(season, parity), {"checks_per_day": 1, "for_training": True}
    *_, sheet = draw_sheets(
        CropRequest(seed="a", **request),
        frame,
        ViewMonitor(LAYOUT).inspect(frame, START),
        statuses_of(Student(model).judge(frame, LAYOUT)),
        at=START,
        previous_at=START - timedelta(minutes=30),
        model_sha256="0" * 64,
        blackout=[],
    )
    return sheet.model_dump(mode="json")


class Camera:
    def __init__(self, api, backend, name="cam", lot="lot"):
        self.api, self.path = api, f"cameras/{name}"
        self.token = api.add_camera(name, LAYOUT, lot=lot)
        release(backend, SUMMER_STUDENT, name)

    def turn_on(self, **permission):
        return self.api.call("PUT", f"{self.path}/spot-checks", json=permission)

    def post(self, *when, **what):
        return self.api.http.post(f"/v1/{self.path}/crops", json=self.sheet(*when, **what))

    def sheet(self, day=0, number=0, season=SUMMER, model=SUMMER_STUDENT, **changes):
        """Gives a sheet of all twelve spaces, as checks unless another `purpose` is given."""
        at = START + timedelta(days=day, minutes=30 * number)
        sheet = _all_spaces(season, number % 2, model) | {"purpose": "check"}
        sheet |= {"taken_at": at.isoformat(), "model_sha256": sha256(model).hexdigest()}
        return sheet | changes

    def mark_all(self, say=lambda seen: seen):
        """Looks at each crop that waits, and gives the mark that `say` makes of what it shows."""
        for check in self.api.get("spot-checks", camera=self.path.split("/")[1], limit=200)[
            "checks"
        ]:
            path = f"{self.path}/spot-checks/{check['id']}"
            crop = decode_image(self.api.http.get(f"/v1/{path}/image").content)
            x, y = (np.mean(check["points"], axis=0) * len(crop)).astype(int)
            seen = "occupied" if crop[y, x, 1] < 70 else "empty"
            self.api.call("PUT", f"{path}/mark", json={"mark": say(seen)})

    @property
    def state(self):
        return self.api.get(f"{self.path}/spot-checks")

    @property
    def request(self):
        return self.api.get(f"{self.path}/assignment")["crops"]


@pytest.fixture(autouse=True)
def _teacher(monkeypatch):
    monkeypatch.setattr(checking, "load_teacher", lambda *_, **__: PixelTeacher())


@pytest.fixture
def camera(api, backend):
    return Camera(api, backend)


def crop_files(backend):
    return list((backend.settings.data_dir / "store").glob("cameras/*/crops/*"))
