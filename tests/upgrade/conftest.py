import os
import pickle
import shutil
from dataclasses import replace

import pytest
from filelock import FileLock

from tests.upgrade.footage import draw_footage
from tests.upgrade.old_server import write_old_server
from tests.upgrade.releases import check_out_first_release


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(name, make)` gives `make(folder)`, which only one of a run's processes works out."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def once(name, make):
        kept = shared / f"{name}.pickle"
        with FileLock(shared / f"{name}.lock"):
            if not kept.exists():
                kept.write_bytes(pickle.dumps(make(tmp_path_factory.mktemp(name))))
            return pickle.loads(kept.read_bytes())

    return once


@pytest.fixture(scope="session")
def first_release(once):
    return once("first-release", check_out_first_release)


@pytest.fixture(scope="session")
def footage(first_release, once):
    return once("footage", lambda folder: draw_footage(first_release, folder))


@pytest.fixture(scope="session")
def written_on_sqlite(first_release, footage, once):
    return once("sqlite", lambda root: write_old_server(first_release, footage, root / "server"))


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
