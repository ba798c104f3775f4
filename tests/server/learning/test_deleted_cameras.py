import pytest
from sqlalchemy import select

from parkstill_server.learning.tables import view_monitors
from parkstill_server.occupancy.tables import rollups
from tests.core.scenes import lot_jpeg
from tests.server.conftest import layout_of, on_one_database, refusal, report
from tests.server.learning.test_onboarding import release
from tests.server.learning.test_uploads import files


@pytest.fixture
def store(backend):
    return backend.settings.data_dir / "store"


def test_a_model_goes_once_the_store_is_back(api, backend, store, work, skip_ahead):
    api.add_camera("cam", layout_of("A"))
    report(api, "cam", "2025-05-01T10:00Z", A="empty")
    release(backend, b"model")
    away = store.rename(store.with_name("away"))
    status, detail = refusal(api.http.delete("/v1/cameras/cam"))
    assert (status, "the camera is deleted" in detail, api.get("cameras")) == (507, True, [])
    skip_ahead(hours=1)
    work()
    with backend.database.read() as connection:
        assert connection.scalar(select(rollups.c.summed_at)), "upkeep must go on meanwhile"
    away.rename(store)
    skip_ahead(hours=1)
    work()
    assert files(backend) == []


def test_an_expired_frame_is_not_forgotten_while_the_store_is_away(
    api, backend, store, work, skip_ahead
):
    api.add_camera("cam")
    api.post_frame("cam", lot_jpeg([0]))
    away = store.rename(store.with_name("away"))
    skip_ahead(days=61)
    work()
    away.rename(store)
    skip_ahead(hours=1)
    work()
    assert files(backend) == []


@on_one_database
def test_deleted_rows_cannot_be_read_from_sqlites_files(api, backend):
    def is_readable():
        paths = backend.settings.data_dir.glob("parkstill.db*")
        return any(b"a view" in path.read_bytes() for path in paths)

    api.add_camera("cam")
    with backend.database.write() as connection:
        memory = {"camera_pk": 1, "layout_version": 1, "memory": b"a view" * 5000}
        connection.execute(view_monitors.insert(), memory)
    backend.database.empty_log()
    assert is_readable()
    api.call("DELETE", "cameras/cam")
    assert not is_readable()
