"""Empty, partly seen, not seen and closed, on a lot with a 46-space and a 9-space camera."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import SETTLED, confirm, figure, press, visit
from tests.server.conftest import ago, layout_of

SIZES = {"big": 46, "small": 9}
# In Rome, where the Sunday lasted 25 hours.
THURSDAY, FRIDAY, SATURDAY, SUNDAY = (f"2025-10-{day}" for day in range(23, 27))
# The shares of all spaces at which a column's occupied, seen and open parts end.
PARTS = """column => ["--taken", "--seen", "--open"].map(
    (name) => Math.round(100 * column.style.getPropertyValue(name)))"""


@pytest.fixture
def lot(request, server):
    """Empty on Thursday, a full corner on Friday, silent on Saturday and closed on Sunday."""
    name = request.node.name[5:30]
    for camera, size in SIZES.items():
        layout = layout_of(*map(str, range(size)))
        server.add_camera(f"{name}-{camera}", layout, lot=name, timezone="Europe/Rome")
    for camera, day, status in (
        ("big", THURSDAY, "empty"),
        ("small", THURSDAY, "empty"),
        ("small", FRIDAY, "occupied"),
        ("big", "2025-10-28", "empty"),
        ("small", "2025-10-28", "empty"),
    ):
        rows = [f"{day}T{h:02}:00,{n},{status}" for h in range(24) for n in range(SIZES[camera])]
        body = "\n".join(["observed_at,space_id,status", *rows])
        server.call("POST", f"cameras/{name}-{camera}/statuses", content=body)
    server.call("POST", f"lots/{name}/closures", json={"start": SUNDAY, "end": "2025-10-27"})
    return name


def columns(page):
    return page.get_by_role("region", name="Occupancy").locator(".column")


def turnover(page):
    return figure(page.get_by_role("region", name="How long people stay"), "Turnover")


def noon_of(page, weekday):
    return page.locator(f".heat-map td[title^='{weekday} 12:00']")


def test_the_four_kinds_of_day_differ_in_every_chart(admin, lot):
    visit(admin, f"/lots/{lot}?until={SUNDAY}", lot)
    noons = [columns(admin).nth(24 * day + 12).evaluate(PARTS) for day in range(3, 7)]
    assert noons == [[0, 100, 100], [16, 16, 100], [0, 0, 100], [0, 0, 0]]
    cells = [noon_of(admin, day) for day in ("Thu", "Fri", "Sat", "Sun")]
    assert [cell.inner_text() for cell in cells] == ["0", "(100)", "", "×"]
    assert len({cell.evaluate("cell => getComputedStyle(cell).background") for cell in cells}) == 4
    expect(admin.get_by_text("Busiest hour in")).not_to_contain_text("100% occupied")
    expect(turnover(admin)).to_have_text("0.1")  # 9 arrivals, and no whole stay.

    press(admin, "Year")
    expect(columns(admin)).to_have_count(365)
    for state in ("partial", "unseen", "closed"):
        assert admin.locator(f".band.{state}").last.bounding_box()["width"] >= 3

    press(admin, "Day")
    expect(columns(admin)).to_have_count(25)
    admin.reload()
    expect(admin.get_by_label("Charts up to")).to_have_value(SUNDAY)
    expect(columns(admin)).to_have_count(25)


def test_a_mistyped_closure_is_corrected_and_deleted(admin, lot):
    visit(admin, f"/lots/{lot}?until={SUNDAY}", lot)
    press(admin, "Correct")
    admin.get_by_label("From").fill("2024-10-26T00:00")
    expect(admin.get_by_role("dialog")).to_contain_text("It takes 366 d of the past")
    confirm(admin, "Save")
    expect(noon_of(admin, "Fri")).to_have_text("×")
    expect(turnover(admin)).to_have_count(0)
    assert columns(admin).nth(24 * 3 + 12).evaluate(PARTS) == [0, 0, 0]
    press(admin, "Delete")
    confirm(admin, "Delete")
    expect(noon_of(admin, "Fri")).to_have_text("(100)")
    expect(turnover(admin)).to_have_text("0.1")


def test_a_full_corner_is_not_a_full_lot_in_the_counts(admin, server, lot):
    def city_row():
        visit(admin, "/", "Lots")
        admin.get_by_label("Search lots").fill(lot)
        expect(admin.get_by_role("row")).to_have_count(2)
        admin.wait_for_function(SETTLED)
        return admin.get_by_role("row").last

    server.post_report(f"{lot}-small", ago(seconds=1), dict.fromkeys(range(9), "occupied"))
    row = city_row()
    expect(row).to_contain_text("0 of 9 seen, 46 not seen")
    expect(row).not_to_contain_text("100%")
    assert row.locator(".sparkline span").last.evaluate(PARTS) == [16, 16, 100]
    visit(admin, f"/lots/{lot}", lot)
    expect(figure(admin, "only 9 of 55 seen")).to_have_text("–")
    press(admin, "Close the lot")
    confirm(admin, "Add closure")
    expect(figure(admin, "Free now")).to_have_text("Closed")
    row = city_row()
    expect(row).to_contain_text("Closed all 55 spaces")
    assert row.locator(".sparkline span").last.evaluate(PARTS) == [0, 0, 0]
