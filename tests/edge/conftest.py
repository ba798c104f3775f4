import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from parkstill_edge.agent import Agent
from parkstill_edge.settings import Settings
from tests.core.scenes import LAYOUT, lot_jpeg, red_car_student
from tests.edge.stand_ins import TOKEN, StandInCamera, StandInServer, serving


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in list(os.environ):
        if name.startswith("PARKSTILL_") and not name.startswith("PARKSTILL_TEST"):
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    stand_in = StandInServer()
    with serving(stand_in) as stand_in.url:
        yield stand_in


@pytest.fixture
def camera():
    stand_in = StandInCamera(lambda number: lot_jpeg({1, 2}, number))
    with serving(stand_in) as stand_in.url:
        yield stand_in


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "frames").mkdir()
    return tmp_path / "frames"


@pytest.fixture
def drop(folder):
    """Puts a frame in the folder, taken that many half hours into 1 March 2026."""

    def drop(step, cars=(), image=None):
        day, hour, minute = 1 + step // 48, step % 48 // 2, step % 2 * 30
        part = folder / ".part"
        part.write_bytes(lot_jpeg(cars, step) if image is None else image)
        return part.rename(folder / f"2026-03-{day:02}_{hour:02}_{minute:02}_00.jpg")

    return drop


@pytest.fixture
def local_files(tmp_path):
    """The settings of an agent with no server."""
    layout, model = tmp_path / "layout.json", tmp_path / "student.onnx"
    layout.write_text(LAYOUT.model_dump_json())
    model.write_bytes(red_car_student())
    return {"layout": layout, "model": model, "server": None}


@pytest.fixture
def make_agent(tmp_path, server, folder):
    def make_agent(**changes):
        usual = {"server": server.url, "camera": "north", "token": TOKEN, "source": str(folder)}
        return Agent(Settings.read(**usual | {"poll": 0.05, "data_dir": tmp_path} | changes))

    return make_agent


@pytest.fixture
def running(make_agent):
    @contextmanager
    def running(**changes):
        agent = make_agent(**changes)
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(agent.run)
            try:
                yield agent
            finally:
                agent.stop.set()
                outcome.result()

    return running
