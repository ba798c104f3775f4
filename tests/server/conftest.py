"""The app inside the test's process, on each database. Jobs run when a test calls `work`."""

import csv
import io
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from fastapi.testclient import TestClient

from parkstill_core.layouts.layout import Layout
from parkstill_server.api.app import create_app
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.settings import Settings
from parkstill_server.jobs.worker import Worker
from tests.servers import ADMIN_TOKEN, Api


def layout_of(*space_ids):
    spaces = [
        {"id": space_id, "points": [(x, 10), (x + 8, 10), (x + 8, 50), (x, 50)]}
        for x, space_id in zip(range(0, 10**6, 8), space_ids, strict=False)
    ]
    return Layout(image_size=(max(640, 8 * len(spaces)), 480), spaces=spaces)


def ago(**duration):
    return (datetime.now(UTC) - timedelta(**duration)).isoformat(timespec="milliseconds")


@pytest.fixture(scope="session")
def migrated_folder(tmp_path_factory):
    """Each test takes a copy of this or the next, which is quicker than the migrations."""
    folder = tmp_path_factory.mktemp("migrated") / "data"
    Backend.prepared(Settings(data_dir=folder)).close()
    return folder


@pytest.fixture(scope="session")
def migrated_postgres(postgres):
    url = postgres.new_database()
    Backend.prepared(Settings(database_url=url)).close()
    return url


@pytest.fixture(params=["sqlite", "postgresql"])
def backend(request, tmp_path):
    postgres = request.getfixturevalue("postgres") if request.param == "postgresql" else None
    url = postgres.new_database(request.getfixturevalue("migrated_postgres")) if postgres else None
    if not postgres:
        shutil.copytree(request.getfixturevalue("migrated_folder"), tmp_path / "data")
    backend = Backend(Settings(data_dir=tmp_path / "data", database_url=url))
    yield backend
    backend.close()
    if postgres:
        # At once, since files that have reached the disk are slow to delete.
        postgres.drop_database(url)


@pytest.fixture
def api(backend):
    with TestClient(create_app(backend, ADMIN_TOKEN)) as http:
        yield Api(http)


@pytest.fixture
def work(backend):
    """Runs the due jobs of a queue until none is left."""
    worker = Worker(backend)

    def run(queue="labelling"):
        while worker.run_next(queue):
            pass

    return run


@pytest.fixture
def skip_ahead(monkeypatch):
    """Moves the server's clock forward."""

    def skip(**duration):
        before, extra = clock.now, clock.span(timedelta(**duration))
        monkeypatch.setattr(clock, "now", lambda: before() + extra)

    return skip


# For what no SQL bears on.
on_one_database = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)


def locate(api, lot="lot", name=None, at=(43.72, 10.42), timezone="UTC"):
    details = {"name": name or lot, "timezone": timezone, "latitude": at[0], "longitude": at[1]}
    api.call("PUT", f"lots/{lot}", json=details)


def report(api, camera, at, **statuses):
    answer = api.post_report(camera, at, statuses)
    assert answer.is_success, answer.text


def rows_of(answer):
    assert answer.is_success, answer.text
    return list(csv.DictReader(io.StringIO(answer.text, newline="")))


def refusal(answer):
    return answer.status_code, answer.json()["detail"]


def post_counts(api, rows, lot="lot"):
    lines = "".join(f"{at},{occupied},{capacity}\n" for at, occupied, capacity in rows)
    return api.call("POST", f"lots/{lot}/counts", content=f"observed_at,occupied,capacity\n{lines}")
