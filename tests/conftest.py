import gc
import os
import sys
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# Tests start hundreds of processes, and each would otherwise compile the project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Beside another test, torch's and NumPy's threads spend their time spinning for one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")

DATA = Path(os.environ.get("PARKSTILL_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
LONGEST_FIRST = ("test_loop.py", "upgrade", "deploy", "cli", "pads", "learning", "dashboard")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets. A test that asks for it is skipped without it."""
    if not DATA.is_dir():
        pytest.skip("needs the public data sets: see docs/development.md")
    return DATA


def pytest_collection_modifyitems(items):
    """Runs the folders with long tests first, so that no worker ends on one while another idles."""

    def rank(item):
        name = item.nodeid.split("::")[0].split("/")[1]
        return LONGEST_FIRST.index(name) if name in LONGEST_FIRST else len(LONGEST_FIRST)

    items.sort(key=rank)


def pytest_collection_finish():
    gc.freeze()  # Spares each full collection a walk through every imported module.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("PARKSTILL_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def postgres():
    from tests.services import running_postgres

    with running_postgres() as server:
        yield server


@pytest.fixture(scope="session")
def simulated():
    """A drawn camera: its layout, and (time, JPEG, true statuses) for six frames on four days."""
    from parkstill_cli.demo.simulation import SimulatedLot
    from parkstill_core.media.images import encode_jpeg

    lot = SimulatedLot(seed=1)
    times = [datetime(2025, 3, day, hour) for day in range(3, 7) for hour in range(8, 20, 2)]
    drawn = zip(times, lot.frames(times), strict=True)
    return lot.layout, [(at, encode_jpeg(frame), truth) for at, (frame, truth) in drawn]
