"""A year of hourly history for a simulated 500-space lot, on PostgreSQL, over HTTP.

python -m benchmarks.history
"""

import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from sqlalchemy import text

from benchmarks.timing import print_delays
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.settings import Settings
from parkstill_server.occupancy.rollups import sum_a_day
from tests.server.conftest import layout_of
from tests.servers import bearer, running_server
from tests.services import running_postgres

LAYOUT = layout_of(*map(str, range(100)))
COLUMNS = "layout_version, life_seconds, occupied, empty, gaps, cells"


def add_lot(server, lot):
    for number in range(5):
        server.add_camera(f"{lot}-{number}", LAYOUT, lot=lot, timezone="Europe/Rome")


def add_year(server, backend):
    """A report every 10 minutes and, for the two days that a query may read in full, every 30 s."""
    add_lot(server, "main")
    now = clock.now()
    statuses = {
        space: ("occupied", "empty")[n % 3 == 0] for n, space in enumerate(LAYOUT.space_ids)
    }
    for number in range(5):
        server.post_report(f"main-{number}", clock.moment(now - 366 * clock.DAY), statuses)
    with backend.database.write() as connection:
        for first, last, step in ((365, 2, 10 * clock.MINUTE), (2, 0, 30 * clock.SECOND)):
            times = f"{now - first * clock.DAY + 1}, {now - last * clock.DAY}, {step}"
            connection.exec_driver_sql(
                f"INSERT INTO reports (observed_at, camera_pk, {COLUMNS}) "
                f"SELECT at, camera_pk, {COLUMNS} FROM reports, generate_series({times}) AS at "
                f"WHERE observed_at = {now - 366 * clock.DAY} ORDER BY at"
            )
        today = now // clock.DAY
        connection.exec_driver_sql(
            "INSERT INTO rollups (lot_id, day, sealed) SELECT 'main', day, false "
            f"FROM generate_series({today - 366}, {today}) AS day ON CONFLICT DO NOTHING"
        )
        connection.execute(text("ANALYZE"))
    while sum_a_day(backend.database):
        pass


def add_other_lots(server, backend, numbers):
    """Each has the year's rollups, and the last day's reports."""
    for number in numbers:
        lot = f"other{number}"
        add_lot(server, lot)
        with backend.database.write() as connection:
            connection.exec_driver_sql(
                "INSERT INTO rollups (lot_id, day, totals, summed_at, sealed) "
                f"SELECT '{lot}', day, totals, summed_at, sealed FROM rollups WHERE lot_id = 'main'"
            )
            connection.exec_driver_sql(
                "INSERT INTO reports SELECT observed_at, pk, "
                f"reports.{COLUMNS} FROM reports, cameras WHERE camera_pk = 1 AND lot_id = '{lot}' "
                f"AND observed_at > {clock.now() - clock.DAY}"
            )
    with backend.database.write() as connection:
        connection.execute(text("ANALYZE"))


def main():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(running_postgres(fsync=True)).new_database()
        server = stack.enter_context(running_server(folder, "--no-jobs", database_url=url))
        backend = stack.enter_context(closing(Backend(Settings(database_url=url))))
        add_year(server, backend)
        planner = bearer(server.call("POST", "readers", json={"id": "planner"})["token"])
        query = {"start": (datetime.now(UTC) - timedelta(days=365)).isoformat(), "step": "1h"}
        results = {}
        for others in (range(10), range(10, 100)):
            add_other_lots(server, backend, others)
            delays = results[str(others.stop)] = []
            for _ in range(40):
                start = time.perf_counter()
                answer = server.http.get("/v1/lots/main/history", params=query, headers=planner)
                delays.append(time.perf_counter() - start)
            buckets = answer.json()["buckets"]
            assert len(buckets) >= 8760
            assert all(bucket["coverage"] == 1 for bucket in buckets[1:])
    print_delays("Other lots", results)


if __name__ == "__main__":
    main()
