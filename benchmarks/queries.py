"""Times every planner's query over HTTP with 1,000 lots stored. Fails if one takes over 300 ms.

python -m benchmarks.queries [DATABASE_URL]

The database must be empty. By default it is SQLite, in a temporary folder.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import Connection, insert, text

from parkstill_core.layout import Layout
from parkstill_core.status import Status
from parkstill_server import clock
from parkstill_server.backend import Backend
from parkstill_server.cameras.cameras import add_camera, change_camera
from parkstill_server.cameras.layouts import set_layout
from parkstill_server.lots.lots import LotDetails, save_lot
from parkstill_server.occupancy import staleness
from parkstill_server.occupancy.entries import Entry
from parkstill_server.occupancy.rollups import sum_a_day
from parkstill_server.occupancy.tables import reports
from parkstill_server.settings import Settings
from parkstill_server.spaces.tables import closures, shares, space_settings
from tests.servers import running_server

LIMIT_MS = 300
RUNS = 5
BIG = "lot-0000"


class Habit:
    """A camera's layout, and one day of its reports: cars stay two hours, mostly by day."""

    def __init__(self, spaces: int, interval: int) -> None:
        corners = np.array([(0, 0), (40, 0), (40, 30), (0, 30)])
        self.layout = Layout(
            image_size=(1280, 720),
            spaces=[
                {"id": n + 1, "points": (corners + np.array([n % 25 * 50, n // 25 * 35])).tolist()}
                for n in range(spaces)
            ],
        )
        self.interval = interval
        self.rows: list[dict[str, Any]] = []
        positions = {space: n for n, space in enumerate(self.layout.space_ids)}
        random, taken = np.random.default_rng(spaces), np.zeros(spaces, bool)
        leaving = interval / (2 * clock.HOUR)
        for at in range(0, clock.DAY, interval):
            arriving = leaving * (0.1 + 5 * np.sin(np.pi * at / clock.DAY) ** 4)
            taken ^= random.random(spaces) < np.where(taken, leaving, arriving)
            statuses = [Status.OCCUPIED if each else Status.EMPTY for each in taken]
            entry = Entry.stating(at, 1, dict(zip(positions, statuses, strict=True)), positions)
            life = max(3 * interval // clock.SECOND, 300)
            self.rows.append(entry._replace(life_seconds=life).row(0))

    def add_camera(self, connection: Connection, camera: str, lot: str, days: int) -> int:
        camera_pk, now = add_camera(connection, camera, lot, 7), clock.now()
        set_layout(connection, camera_pk, self.layout, new_view=False)
        self.report(connection, camera_pk, range(now - days * clock.DAY, now + 1, self.interval))
        return camera_pk

    def report(self, connection: Connection, camera_pk: int, times: range) -> None:
        """Writes the rows that the intake would, which is many times quicker than calling it."""
        rows = [
            self.rows[at % clock.DAY // self.interval] | {"camera_pk": camera_pk, "observed_at": at}
            for at in times
        ]
        connection.execute(insert(reports), rows)
        change_camera(connection, camera_pk, first_report_at=times[0], last_contact_at=clock.now())


def seed_city(backend: Backend, lots: int = 1000) -> None:
    """Lots of 100 spaces, five of them accessible, with a day of reports every 15 minutes.

    Every tenth has a second camera that shares 20 spaces, and a closure. The first has 500 spaces,
    a report a minute for 31 days, and one every 15 minutes for the rest of a year.
    """
    usual, big = Habit(100, 15 * clock.MINUTE), Habit(500, clock.MINUTE)
    now = clock.now()
    with backend.database.write() as connection:
        for n in range(lots):
            lot, camera = f"lot-{n:04}", f"cam-{n:04}"
            place = {"latitude": 45.4 + n // 32 / 300, "longitude": 9.1 + n % 32 / 200}
            save_lot(connection, lot, LotDetails(name=f"Lot {n}", timezone="Europe/Rome", **place))
            if n:
                usual.add_camera(connection, camera, lot, days=1)
            else:
                camera_pk = big.add_camera(connection, camera, lot, days=31)
                earlier = range(now - 366 * clock.DAY, now - 31 * clock.DAY, 15 * clock.MINUTE)
                big.report(connection, camera_pk, earlier)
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
        staleness.mark(connection, {(BIG, day) for day in range(today - 366, today + 1)})
        connection.execute(text("ANALYZE"))  # As PostgreSQL would by itself within a minute.
    while sum_a_day(backend.database):
        pass


def queries() -> list[str]:
    def since(days: int) -> str:
        return f"start={clock.moment(clock.now() - days * clock.DAY):%Y-%m-%dT%H:00Z}"

    near = "near?latitude=45.45&longitude=9.18"
    city = ["occupancy", "occupancy/lots", "occupancy/lots?format=csv", "lots", "alerts"]
    city += ["overview", "overview?limit=200", "overview?troubled=true", "overview?q=lot+99"]
    city += [near, f"{near}&radius=100000&kind=accessible", "events?seconds=0"]
    city += ["feeds/parkapi", "feeds/geojson", "feeds/ngsi", "feeds/ngsi?type=OffStreetParking"]
    lot = ["occupancy", "spaces", "kinds", "plan", "problems", "history", "week", "peaks"]
    lot += ["sessions", "dwell", f"sessions?{since(30)}", f"dwell?{since(30)}"]
    lot += [f"{table}?{since(365)}" for table in ("history", "week", "peaks")]
    cds = ["events/events", "events/status", "metrics/sessions", "metrics/aggregates"]
    return [
        *city,
        "lots/lot-0001/occupancy",
        *(f"lots/{BIG}/{query}" for query in lot),
        f"feeds/geojson/{BIG}",
        *(f"feeds/cds/{BIG}/{query}" for query in cds),
    ]


def main(database_url: str = "") -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        backend = Backend.prepared(Settings(data_dir=folder, database_url=database_url or None))
        seed_city(backend)
        backend.close()
        print(f"{'first':>7} {'median':>7}  (ms, of {RUNS} runs after the first)")
        slow = []
        with running_server(folder, "--no-jobs", database_url=database_url) as server:
            for query in queries():
                times = []
                for _ in range(1 + RUNS):
                    started = time.perf_counter()
                    server.http.get(f"/v1/{query}").raise_for_status()
                    times.append((time.perf_counter() - started) * 1000)
                median = statistics.median(times[1:])
                print(f"{times[0]:7.1f} {median:7.1f}  {query}", flush=True)
                if median > LIMIT_MS:
                    slow.append(query)
    if slow:
        sys.exit(f"over {LIMIT_MS} ms: {', '.join(slow)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
