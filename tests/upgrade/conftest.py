import shutil
from dataclasses import replace

import pytest

from tests.upgrade.footage import draw_footage
from tests.upgrade.old_server import write_old_server
from tests.upgrade.releases import check_out_first_release


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    return check_out_first_release(tmp_path_factory.mktemp("first-release"))


@pytest.fixture(scope="session")
def footage(first_release, tmp_path_factory):
    return draw_footage(first_release, tmp_path_factory.mktemp("footage"))


@pytest.fixture(scope="session")
def written_on_sqlite(first_release, footage, tmp_path_factory):
    return write_old_server(first_release, footage, tmp_path_factory.mktemp("sqlite") / "server")


@pytest.fixture
def on_sqlite(written_on_sqlite, tmp_path):
    """A test's own copy of a folder that only the first release has opened."""
    copy = shutil.copytree(written_on_sqlite.folder, tmp_path / "server")
    return replace(written_on_sqlite, folder=copy)


@pytest.fixture
def on_postgres(first_release, footage, postgres, tmp_path):
    url = postgres.new_database()
    yield write_old_server(first_release, footage, tmp_path / "server", database_url=url)
    postgres.drop_database(url)
