"""Times the public page's data and the DATEX II feeds over HTTP, for 1,000 and 10,000 lots.

python -m benchmarks.public_page [--postgresql]

Seven lots in ten have a camera and 100 spaces, five of them accessible and two for charging. One
in seven of those has a closure. The other three are counted by barriers. It fails if the page's
data takes over 100 ms for 1,000 lots.
"""

import argparse
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy import insert, literal, select, text

from benchmarks.sites import Habit
from benchmarks.timing import milliseconds, print_scales, repeated, require_within
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.settings import Settings
from parkstill_server.forecasts.stored import store_a_forecast
from parkstill_server.forecasts.tables import forecasts
from parkstill_server.occupancy.tables import closures, latest_counts, reports, space_settings
from parkstill_server.sites.tables import cameras, layouts, lots
from tests.server.forecasts.counted_lots import add_counted_lot
from tests.servers import running_server
from tests.services import running_postgres

SIZES, LIMIT_MS = (1000, 10_000), 100
KINDS = ["accessible"] * 5 + ["charging"] * 2


def add_lots(connection, size):
    """Copies one camera, and the lot `model` with its stored forecast."""
    now, habit = clock.now(), Habit(100, 15 * clock.MINUTE)
    first = habit.add_camera(connection, "model", "watched", days=0)
    details = {"timezone": "Europe/Rome", "published": True, "opening_hours": "Mo-Su 05:00-02:00"}
    rows = {
        table: [] for table in (lots, cameras, reports, space_settings, closures, latest_counts)
    }
    for n in range(size - 1):
        lot, pk = f"lot-{n}", first + 1 + n
        place = {"latitude": 45.4 + n // 100 / 900, "longitude": 9.1 + n % 100 / 600}
        rows[lots].append({"id": lot, "name": f"Lot {n}", "address": f"Via {n}"} | details | place)
        if n % 10 >= 7:
            count = {"observed_at": now, "occupied": n % 300, "capacity": 300, "life_seconds": 3600}
            rows[latest_counts].append({"lot_id": lot} | count)
            continue
        live = {"state": "live", "days": 7, "layout_version": 1, "onboarding_since": now}
        rows[cameras].append({"pk": pk, "id": lot, "lot_id": lot} | live)
        rows[reports].append(habit.rows[n % 96] | {"camera_pk": pk, "observed_at": now})
        rows[space_settings] += [
            {"lot_id": lot, "space": f"{lot}:{space}", "kind": kind}
            for space, kind in enumerate(KINDS, 1)
        ]
        if n % 10 == 0:
            span = {"starts_at": now - clock.HOUR, "ends_at": now + clock.DAY}
            rows[closures].append({"lot_id": lot, "spaces": [f"{lot}:50"]} | span)
    for table, own in rows.items():
        connection.execute(insert(table), own)
    for table, key, wanted in (
        (layouts, cameras.c.pk, cameras.c.pk > first),
        (forecasts, lots.c.id, lots.c.id != "model"),
    ):
        copies = select(key, *list(table.c)[1:]).join(table, literal(True)).where(wanted)
        connection.execute(insert(table).from_select(table.c.keys(), copies))
    connection.execute(text("ANALYZE"))


def time_city(size, database_url):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(running_server(folder, "--no-jobs", database_url=database_url))
        settings = Settings(data_dir=folder, database_url=database_url or None)
        backend = stack.enter_context(closing(Backend(settings)))
        add_counted_lot(server, "model", days=63)
        server.call("PUT", "lots/model/published", json={"published": True})
        server.call("PUT", "lots/watched", json={"name": "Watched", "timezone": "UTC"})
        store_a_forecast(backend.database)
        with backend.database.write() as connection:
            add_lots(connection, size)
        del server.http.headers["Authorization"]
        later = f"{clock.moment(clock.now() + 3 * clock.HOUR):%Y-%m-%dT%H:00Z}"
        found = server.get("feeds/drivers", at=later)["lots"]
        assert len(found) == size and all(lot["forecast"] or not lot["is_open"] for lot in found)

        def time(path, runs=15_000 // size + 2):
            return repeated(lambda _: milliseconds(fetch, path), runs)

        sent = server.http.get("/v1/feeds/drivers", params={"at": later}).num_bytes_downloaded
        print(f"{size:,} lots are {sent / 1000:.0f} KB as sent.")

        def fetch(path):
            server.http.get(f"/v1/{path}").raise_for_status()

        return {
            "feeds/drivers": time("feeds/drivers"),
            "feeds/drivers?at=": time(f"feeds/drivers?at={later}"),
            "feeds/drivers?lots=": time("feeds/drivers?lots=lot-1"),
            "lots/{id}/forecast": time("lots/model/forecast"),
            "feeds/datex2/table": time("feeds/datex2/table", 1),
            "feeds/datex2/status": time("feeds/datex2/status", 1),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="in place of SQLite")
    with ExitStack() as stack:
        postgres = parser.parse_args().postgresql and stack.enter_context(running_postgres(True))
        small, large = (time_city(n, postgres.new_database() if postgres else "") for n in SIZES)
    print_scales("Call", small, large)
    require_within(LIMIT_MS, {name: small[name] for name in small if "drivers" in name})


if __name__ == "__main__":
    main()
