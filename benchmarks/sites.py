"""A simulated city, written straight into a server's database, at a scale of 1 or of 10."""

import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np
from sqlalchemy import insert, text

from parkstill_core.inference.student import BASE_STUDENT
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import encode_jpeg
from parkstill_core.wire.freshness import GAPS_KEPT
from parkstill_core.wire.status import Status
from parkstill_server.alerts.tables import alerts
from parkstill_server.auth.tokens import issue_reader_key
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.settings import Settings
from parkstill_server.insights.stay_rollups import sum_some_stays
from parkstill_server.learning.releases import add_release, store_model
from parkstill_server.learning.tables import LABEL_TYPE, Stage, frames
from parkstill_server.occupancy import staleness
from parkstill_server.occupancy.entries import Entry
from parkstill_server.occupancy.intake import record_first_reports
from parkstill_server.occupancy.replays import record_replay
from parkstill_server.occupancy.rollups import sum_a_day
from parkstill_server.occupancy.tables import closures, reports, shares, space_settings
from parkstill_server.sites.cameras import (
    get_camera,
    record_contact,
)
from parkstill_server.sites.layouts import set_layout
from parkstill_server.sites.life_cycle import add_camera, go_live
from parkstill_server.sites.lots import LotDetails, save_lot
from tests.core.scenes import draw_lot
from tests.servers import running_server

SCALES = (1, 10)
LOT, CAMERA = "lot-0000", "cam-0000"
"""The lot and the camera that grow with the scale."""


def grid_layout(spaces):
    """Rows of 40, with corners as uneven as drawn ones."""
    corners = np.array([(2, 2), (28, 2), (28, 24), (2, 24)])
    origins = [(n % 40 * 32, n // 40 * 28) for n in range(spaces)]
    points = np.array(origins)[:, None] + corners + np.random.default_rng(0).random((spaces, 4, 2))
    return Layout(
        image_size=(1280, 720),
        spaces=[{"id": n + 1, "points": each} for n, each in enumerate(points.tolist())],
    )


def picture(scale):
    """A grainy JPEG with `scale` times the pixels of 1280×720."""
    frame = cv2.resize(draw_lot(range(6)), (round(1280 * scale**0.5), round(720 * scale**0.5)))
    return encode_jpeg(cv2.add(frame, np.random.default_rng(0).integers(0, 24, frame.shape, "u1")))


class Habit:
    """A camera's layout, and one day of its reports: cars stay two hours, mostly by day."""

    def __init__(self, spaces, interval):
        self.layout, self.interval, self.rows = grid_layout(spaces), interval, []
        positions = {space: n for n, space in enumerate(self.layout.space_ids)}
        random, taken = np.random.default_rng(spaces), np.zeros(spaces, bool)
        leaving = interval / (2 * clock.HOUR)
        entry = None
        # The reports before midnight only give the first ones their usual interval.
        for at in range(-GAPS_KEPT * interval, clock.DAY, interval):
            arriving = leaving * (0.1 + 5 * np.sin(np.pi * at / clock.DAY) ** 4)
            taken ^= random.random(spaces) < np.where(taken, leaving, arriving)
            statuses = [Status.OCCUPIED if each else Status.EMPTY for each in taken]
            stated = Entry.stating(at, 1, dict(zip(positions, statuses, strict=True)), positions)
            entry = stated.following(entry)
            if at >= 0:
                self.rows.append(entry.row(0))

    def add_camera(self, connection, camera, lot, days):
        camera_pk, now = add_camera(connection, camera, lot, 7), clock.now()
        set_layout(connection, camera_pk, self.layout, new_view=False)
        self.report(connection, camera_pk, range(now - days * clock.DAY, now + 1, self.interval))
        return camera_pk

    def report(self, connection, camera_pk, times):
        """Writes the rows that the intake would, which is many times quicker than calling it."""
        rows = [
            self.rows[at % clock.DAY // self.interval] | {"camera_pk": camera_pk, "observed_at": at}
            for at in times
        ]
        connection.execute(insert(reports), rows)
        record_first_reports(connection, [camera_pk])
        record_replay(connection, camera_pk, times)
        record_contact(connection, [camera_pk])


@contextmanager
def running_site(scale, database_url=""):
    """A server with no jobs, on a city of that scale. The database must be empty."""
    with tempfile.TemporaryDirectory() as name:
        settings = Settings(data_dir=Path(name), database_url=database_url or None)
        with closing(Backend.prepared(settings)) as backend:
            with backend.database.write() as connection:
                _add_lots(connection, scale)
                _add_frames_and_releases(connection, backend.store, scale)
                _add_keys_and_alerts(connection, scale)
                connection.execute(text("ANALYZE"))  # As PostgreSQL would within a minute.
            while sum_a_day(backend.database) or sum_some_stays(backend.database):
                pass
        with running_server(Path(name), "--no-jobs", database_url=database_url) as server:
            yield server


def _add_lots(connection, scale):
    """Each has 100 spaces, five of them accessible, and a day of reports every 15 minutes.

    Every tenth has a second camera that shares 20 spaces, and a closure. The first has `scale`
    times the spaces, a report a minute for 31 days, and one every 15 minutes for the year before.
    """
    usual, main = Habit(100, 15 * clock.MINUTE), Habit(100 * scale, clock.MINUTE)
    now = clock.now()
    for n in range(100 * scale):
        lot, camera = f"lot-{n:04}", f"cam-{n:04}"
        place = {"latitude": 45.4 + n // 32 / 300, "longitude": 9.1 + n % 32 / 200}
        save_lot(connection, lot, LotDetails(name=f"Lot {n}", timezone="Europe/Rome", **place))
        if n:
            usual.add_camera(connection, camera, lot, days=1)
        else:
            camera_pk = main.add_camera(connection, camera, lot, days=31)
            earlier = range(now - 366 * clock.DAY, now - 31 * clock.DAY, 15 * clock.MINUTE)
            main.report(connection, camera_pk, earlier)
        names = [f"{camera}:{space}" for space in range(1, 21)]
        kinds = [{"lot_id": lot, "space": name, "kind": "accessible"} for name in names[:5]]
        connection.execute(insert(space_settings), kinds)
        if n % 10 == 0:
            usual.add_camera(connection, f"b-{camera}", lot, days=1)
            same = [{"lot_id": lot, "space": f"b-{name}", "same_as": name} for name in names]
            connection.execute(insert(shares), same)
            span = {"starts_at": now - clock.HOUR, "ends_at": now + clock.DAY}
            connection.execute(insert(closures).values(lot_id=lot, spaces=names[-3:], **span))
    today = now // clock.DAY
    staleness.mark(connection, {(LOT, day) for day in range(today - 366, today + 1)})


def _add_frames_and_releases(connection, store, scale):
    """A week of labelled frames, `scale` every five minutes. They share one picture."""
    camera_pk, random, now = (
        get_camera(connection, CAMERA).pk,
        np.random.default_rng(0),
        clock.now(),
    )
    store.put("picture", picture(scale))
    same = {"camera_pk": camera_pk, "key": "picture", "received_at": now, "shift": (2.0, -1.0)}
    rows = [
        {
            "captured_at": at,
            "local_day": clock.moment(at).date(),
            "labels": random.random(100 * scale).astype(LABEL_TYPE).tobytes(),
        }
        for at in range(now - 7 * clock.DAY, now, 5 * clock.MINUTE // scale)
    ]
    connection.execute(insert(frames).values(stage=Stage.LABELLED, layout_version=1, **same), rows)
    model = BASE_STUDENT.read_bytes()
    sha256 = store_model(store, camera_pk, model)
    for _ in range(3 * scale):
        go_live(connection, camera_pk, add_release(connection, camera_pk, sha256, len(model)))


def _add_keys_and_alerts(connection, scale):
    for n in range(100 * scale):
        issue_reader_key(connection, f"planner-{n}")
    alert = {"lot": LOT, "camera": CAMERA, "code": "blind", "detail": "the picture is dark"}
    connection.execute(
        insert(alerts).values(at=clock.now(), standing=False, delivery="none", **alert),
        [{"event": "raised"}, {"event": "recovered"}] * 500 * scale,
    )
