import io

from openpyxl import load_workbook
from playwright.sync_api import expect

from tests.dashboard.browsing import SETTLED, confirm, figure, press, visit
from tests.server.conftest import ago, layout_of, locate, post_counts, report

DISTRICT = "<b>Docks</b> & =Quays"


def test_a_planner_sets_lots_up_and_studies_a_district(admin, server):
    page = admin
    server.add_camera("kerb", layout_of("A", "B"), lot="kerb")
    locate(server, "kerb", "Kerb")
    locate(server, "garage", "Garage", (43.73, 10.43))
    server.call("PUT", "lots/garage", json=server.get("lots/garage") | {"district": DISTRICT})
    for time, taken in [("08:00", ""), ("09:00", "AB"), ("09:30", "B"), ("11:00", "")]:
        statuses = {space: "occupied" if space in taken else "empty" for space in "AB"}
        report(server, "kerb", f"2025-07-01T{time}", **statuses)
    for minutes in (85, 2):
        report(server, "kerb", ago(minutes=minutes), A="occupied", B="empty")
    post_counts(server, [("2024-07-01T09:00", 2, 10)], "garage")
    for lot in ("shut", "silent"):
        locate(server, lot, at=(43.7 + len(lot) / 100, 10.4))
        server.call("PUT", f"lots/{lot}", json=server.get(f"lots/{lot}") | {"district": DISTRICT})
        post_counts(server, [("2025-06-01T09:00", 2, 10)], lot)
    server.call("POST", "lots/shut/closures", json={"start": "2025-06-30"})

    visit(page, "/lots/kerb", "Kerb")
    press(page, "Edit")
    page.get_by_label("District", exact=True).fill(DISTRICT.upper())
    page.get_by_label("Time limit in minutes").fill("60")
    confirm(page, "Save")
    expect(page.get_by_role("region", name="Past the time limit now")).to_contain_text("kerb:A")

    visit(page, "/lots/garage", "Garage")
    table = b"observed_at,occupied,capacity\n2025-07-01T09:00,11,10\n"
    file = {"name": "counts.csv", "mimeType": "text/csv", "buffer": table}
    page.get_by_role("region", name="Barrier counts").locator("input").set_input_files(file)
    expect(page.get_by_role("dialog")).to_contain_text("over capacity, taken as full: 1")
    confirm(page, "Done")
    press(page, "Go to the last report, 1 Jul 2025")
    expect(page.get_by_label("Charts up to")).to_have_value("2025-07-01")

    visit(page, "/study", "Study")
    page.get_by_label("Area", exact=True).select_option(label=DISTRICT)
    for end in ("From", "To"):
        page.get_by_label(end, exact=True).fill("2025-07-01")
    page.get_by_label("Compare with").select_option(label="The year before")
    press(page, "Show study")
    study = page.locator(".study")
    expect(study.locator("h2")).to_have_text(DISTRICT)
    page.reload()
    page.wait_for_function(SETTLED)
    expect(study).to_contain_text("1 Jul 2025, compared with 1 Jul 2024")
    # 15 hours of the garage's spaces and 2.5 of the kerb's, out of 15 and 9 that were seen.
    expect(figure(page, "Occupancy")).to_have_text("72.9%")
    expect(study).to_contain_text("+52.9 pts, was 20.0%")
    expect(figure(page, "Overstays")).to_have_text("50.0%")
    expect(study.locator(".pin")).to_have_count(4)
    listed = ["1Garage(100%)", "2Kerb(28%)", "3shutClosed", "4silentNot seen"]
    expect(study.locator(".map-list li")).to_have_text(listed)
    for lot, words in (("shut", "Closed"), ("silent", "Not seen")):
        expect(study.get_by_role("row", name=lot)).to_contain_text(words)

    with page.expect_download() as downloading:
        page.get_by_role("link", name="Download XLSX").click()
    book = load_workbook(io.BytesIO(downloading.value.path().read_bytes()))
    assert [cell.value for cell in book["Districts"]["B"]] == ["District", DISTRICT, DISTRICT]
    page.emulate_media(media="print")
    expect(page.get_by_role("button", name="Show study")).to_be_hidden()
    expect(study.locator(".lot-map")).to_be_visible()
