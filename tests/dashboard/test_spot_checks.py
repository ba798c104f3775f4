"""Turning spot checks on, marking them by keyboard, and each release's own gate."""

from contextlib import closing

from playwright.sync_api import expect

from parkstill_learning.gate.report import GateReport
from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.learning.training_records import add_training
from parkstill_server.sites.cameras import get_camera
from tests.dashboard.browsing import confirm, figure, press, visit
from tests.server.learning.test_onboarding import release
from tests.server.spot_checks.conftest import AUTUMN_STUDENT, Camera


def test_an_operator_measures_a_camera_and_the_gate_card_follows_a_rollback(admin, server):
    with closing(Backend(Settings(data_dir=server.process.log.parent))) as backend:
        camera = Camera(server, backend, "checked", lot="checked")
        release(backend, AUTUMN_STUDENT, "checked")
        with backend.database.write() as connection:
            for number in (1, 2):
                gate = GateReport(passed=True, reason=f"Verdict {number}.")
                add_training(connection, get_camera(connection, "checked").pk, [], gate, number)

    visit(admin, "/cameras/checked", "checked")
    gate_card = admin.get_by_role("region", name="The gate")
    expect(gate_card).to_contain_text("Verdict 2.")
    press(admin, "Roll back")
    confirm(admin, "Roll back")
    expect(gate_card).to_contain_text("Verdict 1.")

    press(admin, "Turn on")
    expect(admin.get_by_role("dialog")).to_contain_text("up to 768 such crops a day")
    confirm(admin, "Turn on")
    expect(admin.get_by_text("12 crops a day")).to_be_visible()
    assert camera.post(statuses=["empty"] * 12).is_success

    admin.get_by_role("link", name="Mark crops").click()
    for key, marked in zip("coufffo", (1, 2, 1, 2, 3, 4, 5), strict=True):
        expect(admin.get_by_role("button", name="Free")).to_be_enabled()
        admin.keyboard.press(key)
        expect(admin.get_by_text(f"{marked} marked, {12 - marked} crops waiting")).to_be_visible()

    visit(admin, "/lots/checked", "checked")
    expect(figure(admin, "Right, of the answers given")).to_have_text("75.0%")
    expect(admin.get_by_role("region", name="Accuracy")).to_contain_text("from 4 marks")
