"""The page of a live camera while it retrains. The server runs no jobs, so the training waits."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.sites.cameras import get_camera
from parkstill_server.sites.life_cycle import begin_retraining
from tests.core.scenes import LAYOUT
from tests.dashboard.browsing import confirm, press, visit
from tests.server.learning.test_onboarding import release
from tests.servers import running_server


@pytest.fixture
def server(tmp_path):
    with running_server(tmp_path, "--no-jobs") as server:
        yield server


def test_the_release_is_shown_in_use_and_no_click_cancels_the_training_unsaid(admin, server):
    server.add_camera("cam", LAYOUT)
    with closing(Backend(Settings(data_dir=server.process.log.parent))) as backend:
        release(backend, b"first")
        release(backend, b"second")
        with backend.database.write() as connection:
            begin_retraining(connection, get_camera(connection, "cam").pk)

    visit(admin, "/cameras/cam", "cam")
    expect(admin.get_by_text("Retraining", exact=True)).to_be_visible()
    expect(admin.get_by_text("release 2", exact=True)).to_be_visible()
    expect(admin.get_by_text("In use", exact=True)).to_be_visible()
    assert admin.get_by_text("Teacher", exact=True).count() == 0
    assert admin.get_by_role("button", name="Use", exact=True).count() == 0

    press(admin, "Roll back")
    expect(admin.get_by_role("dialog")).to_contain_text("This cancels the training")
    assert server.camera("cam")["state"] == "training"
    confirm(admin, "Roll back")
    expect(admin.get_by_text("release 1", exact=True)).to_be_visible()
    assert server.camera("cam")["state"] == "live"
