"""A simulated city, written straight into a server's database, at a scale of 1 or of 10."""

import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np
from sqlalchemy import insert, select, text, update

from parkstill_core.inference.student import BASE_STUDENT
from parkstill_core.layouts.layout import Layout
from parkstill_core.layouts.proposal import Proposal
from parkstill_core.media.images import encode_jpeg
from parkstill_core.wire.crops import CROP_SIDE, Purpose
from parkstill_core.wire.freshness import GAPS_KEPT
from parkstill_core.wire.status import Status
from parkstill_server.alerts.tables import alerts
from parkstill_server.auth.accounts import AccountDetails, add_account
from parkstill_server.auth.passwords import hash_password
from parkstill_server.auth.tables import audit
from parkstill_server.auth.tokens import issue_reader_key
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.settings import Settings
from parkstill_server.base.storage import camera_folder
from parkstill_server.finding.tables import proposals, searches
from parkstill_server.insights.stay_rollups import sum_some_stays
from parkstill_server.learning.releases import add_release, store_model
from parkstill_server.learning.tables import LABEL_TYPE, Stage, frames
from parkstill_server.occupancy import staleness
from parkstill_server.occupancy.entries import Entry
from parkstill_server.occupancy.intake import record_first_reports
from parkstill_server.occupancy.replays import record_replay
from parkstill_server.occupancy.rollups import sum_a_day
from parkstill_server.occupancy.tables import closures, reports, shares, space_settings
from parkstill_server.sites.cameras import get_camera, record_contact
from parkstill_server.sites.layouts import set_layout
from parkstill_server.sites.life_cycle import add_camera, go_live
from parkstill_server.sites.lots import LotDetails, save_lot
from parkstill_server.sites.tables import cameras, lots
from parkstill_server.spot_checks.tables import check_states, crop_sheets, spot_checks, uptimes
from tests.core.scenes import draw_lot
from tests.servers import running_server

SCALES = (1, 10)
LOT, CAMERA = "lot-0000", "cam-0000"
"""The lot and the camera that grow with the scale."""
PASSWORD = "the same for every account"
UNCHECKED = 6
"""Cameras `found-0` and so on have no layout, and a proposal."""
CROP = encode_jpeg(np.zeros((CROP_SIDE, CROP_SIDE, 3), np.uint8))
CROP_LAYOUT = Layout(
    image_size=(CROP_SIDE, CROP_SIDE),
    spaces=[{"id": "1", "points": [(40, 40), (120, 40), (120, 120), (40, 120)]}],
)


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


def sheet_rows(name, scale):
    """The cells of a spreadsheet of 40 cameras on 10 lots, times the scale."""
    return [
        {"lot": f"{name} square {n // 4}", "timezone": "Europe/Rome", "camera": f"{name} pole {n}"}
        for n in range(40 * scale)
    ]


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
                _add_frames_and_releases(connection, backend.store, Path(name, "store"), scale)
                _add_spot_checks(connection, backend.store)
                _add_proposals(connection, scale)
                _add_access_and_alerts(connection, scale)
                connection.execute(text("ANALYZE"))  # As PostgreSQL would within a minute.
            while sum_a_day(backend.database) or sum_some_stays(backend.database):
                pass
        # No job runs, so nothing is ever sent to the channel.
        given = {"database_url": database_url, "alert_channels": "desk=json://127.0.0.1:9"}
        with running_server(Path(name), "--no-jobs", **given) as server:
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
        place |= {"timezone": "Europe/Rome", "district": f"District {n // 20}"}
        save_lot(connection, lot, LotDetails(name=f"Lot {n}", time_limit_minutes=120, **place))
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
    connection.execute(update(lots).values(published=True))
    today = now // clock.DAY
    staleness.mark(connection, {(LOT, day) for day in range(today - 366, today + 1)})


def _add_frames_and_releases(connection, store, folder, scale):
    """A week of labelled frames, `scale` every five minutes. They are links to one picture."""
    camera_pk, random = get_camera(connection, CAMERA).pk, np.random.default_rng(0)
    now, first = clock.now(), f"{camera_folder(camera_pk)}/frames/picture"
    store.put(first, picture(scale))
    same = {"camera_pk": camera_pk, "received_at": now, "shift": (2.0, -1.0)}
    rows = [
        {
            "captured_at": at,
            "key": f"{first}-{at}",
            "local_day": clock.moment(at).date(),
            "labels": random.random(100 * scale).astype(LABEL_TYPE).tobytes(),
        }
        for at in range(now - 7 * clock.DAY, now, 5 * clock.MINUTE // scale)
    ]
    for row in rows:
        (folder / row["key"]).hardlink_to(folder / first)
    connection.execute(insert(frames).values(stage=Stage.LABELLED, layout_version=1, **same), rows)
    model = BASE_STUDENT.read_bytes()
    sha256 = store_model(store, camera_pk, model)
    for _ in range(3 * scale):
        go_live(connection, camera_pk, add_release(connection, camera_pk, sha256, len(model)))


def _add_spot_checks(connection, store):
    """Twelve a day for 30 days from every camera. A tenth are marked."""
    camera_pk, now = get_camera(connection, CAMERA).pk, clock.now()
    store.put("crop", CROP)
    sheets, checks, days = [], [], {}
    for n, at in enumerate(range(now - 30 * clock.DAY, now - clock.HOUR, 2 * clock.HOUR)):
        moment, status = clock.moment(at), list(Status)[n % 7 % 2]
        period = {"month": f"{moment:%Y-%m}", "night": not 6 <= moment.hour < 18}
        sheets.append({"taken_at": at, "local_day": moment.date()})
        said = {"status": status, "teacher": status, "mark": None if n % 10 else status}
        checks.append(sheets[-1] | period | said | {"turn": n * 7919 % 1000})
        days[at // clock.DAY, period["night"]] = period | {"day": at // clock.DAY}
    sheet = {"purpose": Purpose.CHECK, "key": "crop", "stage": Stage.LABELLED}
    sheet |= {"expires_at": now + clock.DAY, "layout": CROP_LAYOUT.model_dump_json()}
    uptime = dict.fromkeys(("due", "reported", "known"), 50 * clock.DAY) | {"summed_at": now}
    for table, same, rows in (
        (crop_sheets, sheet, sheets),
        (spot_checks, {"place": 0, "release": 1, "weight": 100 / 12}, checks),
        (uptimes, uptime, list(days.values())),
        (check_states, {"since": now}, [{"may_retrain": True}]),
    ):
        connection.execute(insert(table).values(camera_pk=camera_pk, **same), rows)
        columns = [each for each in table.c if each.name not in ("id", "camera_pk")]
        copies = select(cameras.c.pk, *columns).join_from(table, cameras, cameras.c.pk != camera_pk)
        connection.execute(insert(table).from_select(["camera_pk", *columns], copies))
    connection.execute(update(cameras).values(checks_per_day=12))


def _add_proposals(connection, scale):
    found = Proposal.model_validate(grid_layout(100 * scale).model_dump()).model_dump_json()
    for n in range(UNCHECKED):
        row = {"camera_pk": add_camera(connection, f"found-{n}", "lot-0001", 7), "document": found}
        connection.execute(insert(proposals), row)
        connection.execute(insert(searches), row | {"id": "1"})


def _add_access_and_alerts(connection, scale):
    """Keys, accounts, alerts, and an audit record of 32,000 entries, times the scale."""
    password_hash, now = hash_password(PASSWORD), clock.now()
    for n in range(100 * scale):
        issue_reader_key(connection, f"planner-{n}")
    for n in range(20 * scale):
        add_account(connection, AccountDetails(id=f"person-{n}", role="admin"), password_hash)
    alert = {"lot": LOT, "camera": CAMERA, "code": "blind", "detail": "the picture is dark"}
    connection.execute(
        insert(alerts).values(at=now, delivery="none", **alert),
        [{"event": "raised", "standing": n < 10 * scale} for n in range(1000 * scale)],
    )
    look = {
        "kind": "picture",
        "role": "operator",
        "address": "192.0.2.7",
        "what": "Look at a frame",
    }
    connection.execute(
        insert(audit).values(details='{"captured_at": "2026-03-02T08:30:00Z"}', **look),
        [
            {"at": now - n * clock.MINUTE, "who": f"person-{n % 20}"}
            | {"lot": f"lot-{n % 100:04}", "camera": f"cam-{n % 100:04}"}
            | {"call": f"GET /v1/cameras/cam-{n % 100:04}/frames/{n}/image"}
            for n in range(1000 * scale)
        ],
    )
    columns = [each for each in audit.c if each.name != "id"]
    for _ in range(5):
        connection.execute(insert(audit).from_select(columns, select(*columns)))
