"""One late row ahead of 90 days of reports that never name its space, while another lot reports.

python -m benchmarks.late_report
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx2
import numpy as np

from benchmarks.timing import print_table
from parkstill_core.wire.status import Status
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.database import replace_rows
from parkstill_server.base.settings import Settings
from parkstill_server.occupancy.entries import Entry
from parkstill_server.occupancy.tables import reports
from parkstill_server.sites.cameras import get_camera
from tests.server.conftest import ago, layout_of
from tests.servers import Api, running_server
from tests.services import running_postgres

REPORTS, INTERVAL = 259_000, 30 * clock.SECOND
SPACES = [str(number) for number in range(100)]


def add_reports(backend):
    """Stores reports that name one space alone, and gives the time of the first."""
    first = clock.now() - REPORTS * INTERVAL
    positions = {space: place for place, space in enumerate(SPACES)}
    entry = Entry.stating(first, 1, {"0": Status.EMPTY}, positions)
    gaps = np.full(5, INTERVAL // clock.SECOND, "<u2").tobytes()
    with backend.database.write() as connection:
        pk = get_camera(connection, "late").pk
        row = entry._replace(packed_gaps=gaps, life_seconds=300).row(pk)
        rows = [row | {"observed_at": first + n * INTERVAL} for n in range(REPORTS)]
        replace_rows(connection, reports, rows)
    return first


def seconds_to_post(api, *report):
    started = time.perf_counter()
    api.post_report(*report).raise_for_status()
    return time.perf_counter() - started


def measure(folder, url):
    with (
        running_server(folder, "--no-jobs", database_url=url or "") as server,
        closing(Backend(Settings(data_dir=folder, database_url=url))) as backend,
        httpx2.Client(base_url=server.url, timeout=300) as http,
        ThreadPoolExecutor() as pool,
    ):
        server.add_camera("late", layout_of(*SPACES))
        server.add_camera("other", layout_of(*SPACES), lot="other")
        at = clock.moment(add_reports(backend) - INTERVAL).isoformat()
        late = pool.submit(seconds_to_post, Api(http), "late", at, {"1": "occupied"})
        delays = []
        while not late.done():
            time.sleep(0.05)
            delays.append(seconds_to_post(server, "other", ago(), {"0": "empty"}))
        assert server.counts() == (1, 1, 98)
        return [late.result() * 1000, len(delays), *np.percentile(delays, [50, 99, 100]) * 1000]


def main():
    rows = []
    with running_postgres(fsync=True) as postgres:
        for name, url in (("SQLite", None), ("PostgreSQL", postgres.new_database())):
            with tempfile.TemporaryDirectory() as folder:
                rows.append([name, *measure(Path(folder), url)])
    header = ["Database", "The late row, ms", "Other lot's reports", "Median, ms", "p99", "Worst"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
