from datetime import UTC, datetime, timedelta

import httpx2
import pytest
from playwright.sync_api import expect

from parkstill_core.layouts.layout import Layout
from tests.core.scenes import LAYOUT, statuses_with
from tests.dashboard.browsing import confirm, csv_rows, figure, press, visit
from tests.server.conftest import ago, layout_of


@pytest.fixture
def lot(request, server):
    """Its one camera has the same id."""
    name = request.node.name[5:30]
    server.add_camera(name, LAYOUT, lot=name, timezone="Asia/Tokyo")
    return name


def space(page, name):
    return page.get_by_role("checkbox", name=name)


def test_the_plan_follows_reports_and_a_closed_space_is_not_free(admin, server, lot):
    server.call("PATCH", f"cameras/{lot}", json={"name": "Main gate"})
    visit(admin, f"/lots/{lot}", lot)
    expect(admin.locator("figure:has(.plan) figcaption")).to_contain_text(f"Main gate ({lot})")
    assert [figure(admin, label).inner_text() for label in ("Free now", "Unknown")] == ["–", "12"]
    server.post_report(lot, ago(seconds=1), statuses_with([0, 1]))
    expect(figure(admin, "Free now")).to_have_text("10")
    space(admin, "A1: occupied").focus()
    admin.keyboard.press("ArrowRight")
    admin.keyboard.press("Space")
    press(admin, "Close")
    confirm(admin, "Add closure")
    expect(space(admin, "A2: closed")).to_be_focused()
    expect(figure(admin, "Free now")).to_have_text("9")
    admin.get_by_role("row", name=f"{lot}:A2").get_by_role("button", name="Reopen").click()
    expect(figure(admin, "Free now")).to_have_text("10")


def test_a_report_takes_neither_the_focus_nor_a_click(admin, server, lot):
    visit(admin, f"/lots/{lot}", lot)
    admin.clock.set_fixed_time(datetime.now(UTC))  # So that the press is never too long.
    space(admin, "A1:").hover()
    admin.mouse.down()
    server.post_report(lot, ago(seconds=2), statuses_with([]))
    with admin.expect_request_finished(lambda request: request.url.endswith("/spaces")):
        admin.evaluate("() => document.dispatchEvent(new Event('visibilitychange'))")
    admin.evaluate("() => new Promise(requestAnimationFrame)")
    admin.mouse.up()
    expect(space(admin, "A1: free")).to_be_checked()

    button = admin.get_by_role("button", name="Set kind")
    button.focus()
    server.post_report(lot, ago(seconds=1), statuses_with([1]))
    space(admin, "A1: occupied").wait_for()
    expect(button).to_be_focused()


def test_a_lot_is_published_and_unpublished(admin, server, lot):
    visit(admin, f"/lots/{lot}", lot)
    for verb, undoing, is_open in (("Publish", "Unpublish", True), ("Unpublish", "Publish", False)):
        press(admin, verb)
        confirm(admin, verb)
        admin.locator("main").get_by_role("button", name=undoing, exact=True).wait_for()
        assert admin.get_by_text("Published", exact=True).is_visible() == is_open
        assert httpx2.get(f"{server.url}/v1/lots/{lot}/occupancy").is_success == is_open


def test_spaces_are_given_a_kind(admin, server, lot):
    server.post_report(lot, ago(seconds=1), statuses_with([0]))
    visit(admin, f"/lots/{lot}", lot)
    for name in ("A0:", "A1:"):
        space(admin, name).click()
    press(admin, "Set kind")
    admin.get_by_role("combobox", name="Kind").select_option("Charging")
    confirm(admin, "Save")
    expect(figure(admin, "Charging free")).to_have_text("1")
    expect(space(admin, "charging").locator(".kind-sign.charging")).to_have_count(2)
    expect(admin.get_by_role("listitem").filter(has_text="Charging")).to_be_visible()


def test_two_cameras_spaces_are_counted_as_one_and_apart_again(admin, server, lot):
    server.add_camera("z-second", LAYOUT, lot=lot)
    visit(admin, f"/lots/{lot}", lot)
    space(admin, "A1:").first.click()
    space(admin, "A2:").last.click()
    press(admin, "Count as one")
    shared = space(admin, f"shared as {lot}:A1 and z-second:A2")
    expect(shared).to_have_count(2)
    expect(figure(admin, "Unknown")).to_have_text("23")
    shared.last.click()
    press(admin, "Count apart")
    expect(figure(admin, "Unknown")).to_have_text("24")


def test_seventeen_pairs_are_shared_in_a_few_clicks(admin, server):
    for camera, letter in (("pairs-1", "L"), ("pairs-2", "R"), ("pairs-3", "L")):
        server.add_camera(camera, layout_of(*(f"{letter}{n}" for n in range(20))), lot="pairs")
    visit(admin, "/lots/pairs", "pairs")
    for first, last in (("L0:", "L16:"), ("R3:", "R19:")):
        space(admin, first).first.click()
        space(admin, last).first.click(modifiers=["Shift"])
    press(admin, "Count as 17 spaces")
    press(admin, "Reverse pairs-2")
    confirm(admin, "Share")
    expect(figure(admin, "Unknown")).to_have_text("43")
    assert ["pairs-1:L0", "pairs-2:R19"] in [s["spaces"] for s in server.get("lots/pairs/shared")]
    press(admin, "Share by id")
    confirm(admin, "Share")
    expect(figure(admin, "Unknown")).to_have_text("23")


def test_an_id_is_readable_or_left_to_the_grid(admin, server):
    def box(name, x, side):
        return {"id": name, "points": [(x, 0), (x + side, 0), (x + side, side), (x, side)]}

    def heights():
        shown = admin.locator(".plan text").filter(visible=True).all()
        return {text.text_content(): text.bounding_box()["height"] for text in shown}

    spaces = [box("near", 0, 300), box("mid", 400, 90), box("far", 1880, 20)]
    server.add_camera("deep", Layout(image_size=(1920, 1080), spaces=spaces), lot="deep")
    visit(admin, "/lots/deep", "deep")
    admin.get_by_text("Grid shows 1 more id.").wait_for()
    assert heights().keys() == {"near", "mid"}
    assert min(heights().values()) >= 10
    press(admin, "Grid")
    expect(admin.locator(".plan text").filter(visible=True)).to_have_count(3)
    assert min(heights().values()) >= 10


def test_a_past_weeks_busiest_hour_is_shown_and_exported_in_the_lots_time(admin, server, lot):
    day = datetime.now(UTC).date() - timedelta(days=40)
    for at, taken in (("08:00", 3), ("09:00", 9), ("10:00", 6), ("23:00", 3)):
        server.post_report(lot, f"{day}T{at}", statuses_with(range(taken)))
    server.post_report(lot, f"{day + timedelta(days=1)}T00:00", statuses_with(range(12)))
    visit(admin, f"/lots/{lot}", lot)
    admin.get_by_label("Charts up to").fill(str(day))
    expect(admin.get_by_text("Busiest hour in")).to_contain_text(f"{day.day} {day:%b}")
    expect(admin.get_by_text("Busiest hour in")).to_contain_text("09:00, 75% occupied")
    expect(figure(admin, "Peak")).to_have_text("75%")
    hours = csv_rows(admin, "the history")
    assert (len(hours), hours[-1]["start"]) == (7 * 24, f"{day}T14:00:00Z")
    assert len(csv_rows(admin, "every stay")) == 9 + 3  # Before and after the gap.


def test_a_time_in_another_year_names_it(admin, server, lot):
    server.call("POST", f"lots/{lot}/closures", json={"start": "2099-03-02T08:00"})
    visit(admin, f"/lots/{lot}", lot)
    expect(admin.get_by_role("region", name="Closures")).to_contain_text("2 Mar 2099, 08:00")
