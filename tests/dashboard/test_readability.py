from contextlib import closing

from playwright.sync_api import expect

from parkstill_learning.gate.report import Coverage, GateReport
from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.learning.training_records import add_training
from parkstill_server.sites.cameras import get_camera
from tests.dashboard.browsing import visit
from tests.server.conftest import layout_of


def seen(readable, **more):
    return Coverage(confident_share=1, readable=readable, **more)


def test_the_page_shows_which_hours_and_spaces_can_be_read(admin, server):
    server.add_camera("unlit", layout_of("A2", "A10", "<b>"), lot="unlit")
    gate = GateReport(
        passed=True,
        reason="It agrees.",
        unproven="empty",
        by_hour={2: seen(0), 6: seen(0.6)} | dict.fromkeys(range(7, 20), seen(0.97)),
        by_space={"A10": seen(0.9, is_disputed=True), "A2": seen(0.9), "<b>": seen(0.1)},
    )
    backend = Backend(Settings(data_dir=server.process.log.parent))
    with closing(backend), backend.database.write() as connection:
        add_training(connection, get_camera(connection, "unlit").pk, [], gate, None)

    visit(admin, "/cameras/unlit", "unlit")
    card = admin.get_by_role("region", name="What it can read")
    for label in (
        "2:00: Mostly unknown, 0% answered",
        "3:00: No frames",
        "6:00: Partly read, 60% answered",
        "12:00: Read, 97% answered",
        "Space A10: Differs from the teacher, 90% answered",
    ):
        expect(card.get_by_label(label, exact=True)).to_be_visible()
    expect(card.locator(".readability").last.locator("li")).to_have_text(["<b>", "A2", "A10"])
    expect(card).to_contain_text("Too few empty spaces were seen")
