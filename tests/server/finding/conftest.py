import pytest

from tests.stand_in_finder import StandInFinder


@pytest.fixture
def bays(simulated):
    return simulated[0].spaces


@pytest.fixture
def finder(monkeypatch, bays):
    return StandInFinder(monkeypatch, bays[1:5])


@pytest.fixture
def post(api, simulated, work):
    """Sends a frame for each time, and lets the finder look."""

    def post_frames(*times, jpeg=simulated[1][2][1]):
        for at in times:
            assert api.post_frame("cam", jpeg, at).status_code == 202
        work("training")

    return post_frames


def places(spaces):
    """Each id's first corner, of spaces as JSON or as models."""
    spaces = [space if isinstance(space, dict) else space.model_dump() for space in spaces]
    return {space["id"]: tuple(space["points"][0]) for space in spaces}
