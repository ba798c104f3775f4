"""Times a quarter's study of a simulated city, and the import of five years of hourly counts.

python -m benchmarks.study [--postgresql] [--scale 10] [--only study|import]

One lot with a camera and one with barriers are filled and summed by the server's own code, and
their rows are then copied to every other lot.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import psutil
from sqlalchemy import func, insert, literal, select, text, true

from benchmarks.sites import Habit
from benchmarks.timing import print_table
from parkstill_core.wire.count_csv import Count
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.settings import Settings
from parkstill_server.insights.stay_rollups import sum_some_stays
from parkstill_server.insights.tables import stay_totals
from parkstill_server.occupancy import staleness
from parkstill_server.occupancy.count_intake import store_counts
from parkstill_server.occupancy.rollups import sum_a_day
from parkstill_server.occupancy.tables import (
    counts,
    day_changes,
    latest_counts,
    reports,
    rollups,
    space_settings,
)
from parkstill_server.sites.tables import cameras, layouts, lots
from tests.servers import ADMIN_TOKEN, command, running_server
from tests.services import running_postgres

QUARTER_DAYS, DISTRICTS = 92, 20
# The totals of stays are stored from three days on, when no later report bears on them.
SETTLED_DAYS = 5
HOURS = np.arange("2021-01-01", "2026-01-01", dtype="datetime64[h]")
RULES = {"charging_hours": "Mo-Sa 08:00-18:00", "time_limit_minutes": 120}


def add_city(backend, each, days):
    """Adds `each` on-street lots of 100 spaces with a camera, and as many counted half-hourly."""
    now = clock.now()
    with backend.database.write() as connection:
        for placement in ("on_street", "off_street"):
            same = {"timezone": "Europe/Rome", "placement": placement, **RULES}
            rows = [
                {"id": f"{placement}-{n}", "name": f"Lot {n}", "district": f"D{n % DISTRICTS}"}
                for n in range(each)
            ]
            connection.execute(insert(lots).values(**same), rows)
        Habit(100, 5 * clock.MINUTE).add_camera(connection, "on_street-0", "on_street-0", days)
        today = now // clock.DAY
        staleness.mark(connection, {("on_street-0", day) for day in range(today - days, today + 1)})
        times = range(now - days * clock.DAY, now, 30 * clock.MINUTE)
        store_counts(connection, "off_street-0", [Count(at, at % 487, 500) for at in times])
    while sum_a_day(backend.database) or sum_some_stays(backend.database):
        pass
    with backend.database.write() as connection:

        def copy(table, owners, changed, *only):
            columns = [c for c in table.c if table is not cameras or c.name != "pk"]
            values = [changed.get(column.name, column) for column in columns]
            query = select(*values).select_from(table.join(owners, true())).where(*only)
            order = [changed.get(c.name, c) for c in table.primary_key]
            connection.execute(insert(table).from_select(columns, query.order_by(*order)))

        def others(placement):
            is_other = (lots.c.placement == placement) & (lots.c.id != f"{placement}-0")
            return select(lots.c.id, lots.c.district).where(is_other).subquery()

        watched, counted = others("on_street"), others("off_street")
        copy(cameras, watched, {"id": watched.c.id, "lot_id": watched.c.id})
        added = select(cameras.c.pk).where(cameras.c.pk > literal(1)).subquery()
        copy(layouts, added, {"camera_pk": added.c.pk})
        # The older reports and changes are not read, and would only fill the disk.
        copy(reports, added, {"camera_pk": added.c.pk}, reports.c.observed_at > now - clock.DAY)
        is_read = (day_changes.c.day > today - 7) | (watched.c.district == "D0")
        copy(day_changes, watched, {"lot_id": watched.c.id}, is_read)
        kinds = [
            {"lot_id": f"on_street-{n}", "space": f"on_street-0:{space}", "kind": "accessible"}
            for n in range(0, each, DISTRICTS)
            for space in range(1, 6)
        ]
        connection.execute(insert(space_settings), kinds)
        for table, owners in [
            (rollups, watched),
            (stay_totals, watched),
            (counts, counted),
            (latest_counts, counted),
        ]:
            copy(table, owners, {"lot_id": owners.c.id})
        connection.execute(text("ANALYZE"))
        size = select(func.avg(func.length(day_changes.c.packed)))
        print(f"A day's changes of 100 spaces take {connection.scalar(size):,.0f} bytes.\n")


def make_city(folder, url, scale):
    each, quarters = (1000, 2) if scale == 1 else (500 * scale, 1)
    with closing(Backend.prepared(Settings(data_dir=folder, database_url=url))) as backend:
        add_city(backend, each, quarters * QUARTER_DAYS + SETTLED_DAYS + 3)


def time_studies(folder, url, scale):
    end = datetime.now(UTC).date() - timedelta(SETTLED_DAYS)
    start, before = end - timedelta(QUARTER_DAYS), end - timedelta(2 * QUARTER_DAYS)
    quarter = {"start": start, "end": end}
    watched = quarter | {"placement": "on_street"}
    cases = {f"{1000 * scale:,} lots, half with cameras": quarter}
    if scale == 1:
        cases = {
            "1,000 lots with cameras": watched,
            "1,000 lots with counts": quarter | {"placement": "off_street"},
            "1,000 with cameras, as XLSX": watched | {"format": "xlsx"},
            "1,000 with cameras, against another quarter": watched
            | {"against_start": before, "against_end": start},
            "1,000 with cameras, up to this minute": watched | {"end": ""},
            "50 with cameras, accessible spaces": quarter
            | {"district": "D0", "kind": "accessible"},
        }
    rows = []
    with running_server(folder, "--no-jobs", database_url=url or "") as server:
        process = psutil.Process(server.process.handle.pid)
        for name, query in cases.items():
            runs = []
            for _ in range(3 if query["end"] and "kind" not in query and scale == 1 else 1):
                started, used = time.perf_counter(), sum(process.cpu_times()[:2])
                answer = server.http.get("/v1/study", params=query, timeout=600).raise_for_status()
                runs.append((time.perf_counter() - started, sum(process.cpu_times()[:2]) - used))
            assert "format" in query or answer.json()["period"]["whole"]["coverage"] > 0.99
            rows.append([name, *(f"{each:.2f}" for each in np.median(runs, axis=0))])
    print_table(["A quarter's study", "Seconds", "Of the server's processor"], rows)


def make_counts(folder, _, scale):
    times, random = np.datetime_as_string(HOURS, "m", "UTC").tolist(), np.random.default_rng(0)
    with (folder / "counts.csv").open("w") as table:
        table.write("lot,observed_at,occupied,capacity\n")
        for lot in range(30 * scale):
            cars = random.integers(-2, 505, len(times)).tolist()
            table.writelines(f"Lot {lot},{at},{n},500\n" for at, n in zip(times, cars, strict=True))


def time_import(folder, url, scale):
    file, rows = folder / "counts.csv", 30 * scale * len(HOURS)
    with running_server(folder, "--no-jobs", database_url=url or "") as server:
        arguments = ["counts", "import", file, "--timezone=Europe/Rome", f"--server={server.url}"]
        started = time.perf_counter()
        done = subprocess.run(
            [command("parkstill"), *arguments],
            env=os.environ | {"PARKSTILL_ADMIN_TOKEN": ADMIN_TOKEN},
            check=True,
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - started
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**10
    assert f"Counts stored: {rows:,}." in done.stdout
    print(f"{30 * scale} lots, {rows:,} counts: imported in {seconds:.1f} s, in {peak:,.0f} MB\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="and not SQLite")
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--only", choices=["study", "import"])
    options = parser.parse_args()
    with ExitStack() as stack:
        postgres = options.postgresql and stack.enter_context(running_postgres(fsync=True))
        parts = {"study": (make_city, time_studies), "import": (make_counts, time_import)}
        for name, steps in parts.items():
            if options.only in (None, name):
                url = postgres.new_database() if postgres else None
                with tempfile.TemporaryDirectory() as folder:
                    for step in steps:
                        step(Path(folder), url, options.scale)


if __name__ == "__main__":
    main()
