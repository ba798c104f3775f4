from contextlib import closing

import pytest
from playwright.sync_api import expect

from parkstill_core.inference.student import BASE_STUDENT
from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.learning.releases import add_release, store_model
from parkstill_server.sites.cameras import get_camera
from parkstill_server.sites.life_cycle import go_live
from tests.core.scenes import LAYOUT, statuses_with
from tests.dashboard.browsing import SETTLED, confirm, csv_rows, press, sign_in, visit
from tests.server.conftest import ago, layout_of
from tests.servers import bearer, wait_until

MARKUP = '<img src=x onerror="alert(1)"><b>Lot</b>'
FORMULA = '=HYPERLINK("x","Lot")'


@pytest.mark.parametrize(("lot", "name"), [("markup", MARKUP), ("formula", FORMULA)])
def test_names_stay_text_in_pages_and_exports(admin, server, lot, name):
    server.add_camera(lot, layout_of(name), lot=lot)
    server.call("PUT", f"lots/{lot}", json={"name": name, "timezone": "UTC"})
    server.call("POST", f"lots/{lot}/closures", json={"reason": name})
    server.call("PUT", f"cameras/{lot}/health", json={"faults": [{"code": "x", "detail": name}]})
    as_cell = f"'{name}" if name == FORMULA else name

    for path, title, exports in (
        (f"/lots/{lot}", name, ["the spaces", "closures"]),
        ("/", "Lots", ["all lots"]),
        ("/cameras", "Cameras", ["cameras"]),
        (f"/cameras/{lot}", lot, []),
        (f"/cameras/{lot}/spaces", f"Spaces of {lot}", []),
        (f"/add-camera?lot={lot}", "Add a camera", []),
    ):
        visit(admin, path, title)
        expect(admin.locator("main")).to_contain_text(name)
        assert admin.locator("main :is(b, img)").count() == 0
        for what in exports:
            cells = [cell for row in csv_rows(admin, what) for cell in row.values()]
            assert as_cell in cells
            assert not any(cell.startswith("=") for cell in cells)


def test_figures_say_so_when_the_server_is_out_of_reach(admin, server):
    server.add_camera("cut-off", LAYOUT, lot="cut-off")
    visit(admin, "/cameras/cut-off", "cut-off")
    admin.route("**/v1/**", lambda route: route.abort())
    warning = admin.get_by_text("Out of date. Cannot reach the server.")
    expect(warning.first).to_be_visible()
    admin.unroute("**/v1/**")
    expect(warning).to_have_count(0)


def test_a_page_opened_while_the_server_is_away_can_be_tried_again(admin, server):
    server.add_camera("away", lot="away")
    admin.route("**/*", lambda route: route.abort())
    visit(admin, "/lots/away", "Error")
    expect(admin.get_by_role("alert")).to_contain_text("Cannot reach the server.")
    admin.unroute("**/*")
    press(admin, "Try again")
    expect(admin).to_have_title("away · Parkstill")


def test_the_city_tells_a_camera_without_spaces_from_none(admin, server):
    server.add_camera("undrawn", lot="undrawn")
    visit(admin, "/", "Lots")
    expect(admin.get_by_role("row", name="undrawn")).to_contain_text("No spaces yet")


def test_no_lot_is_picked_for_a_new_camera(admin, server):
    for lot in ("east", "west"):
        server.call("PUT", f"lots/{lot}", json={"name": "Station", "timezone": "UTC"})
    visit(admin, "/add-camera", "Add a camera")
    assert admin.get_by_role("combobox").input_value() == ""
    assert admin.get_by_role("combobox").select_option(label="Station (west)") == ["west"]


def test_a_key_is_issued_listed_and_revoked(admin, server):
    def answer():
        return server.http.get("/v1/lots/none", headers=bearer(key)).status_code

    visit(admin, "/keys", "Keys")
    press(admin, "Issue a key")
    admin.get_by_label("Reader", exact=True).fill("office")
    # The key is shown even if the dialog is closed before the answer comes.
    held = []
    admin.route("**/v1/readers", lambda route: held.append(route), times=1)
    confirm(admin, "Issue")
    wait_until(lambda: admin.title() and held)  # Only a call to the page delivers its events.
    confirm(admin, "Cancel")
    held[0].fallback()
    key = admin.locator("dialog code").inner_text()
    confirm(admin, "Done")
    assert answer() == 404
    assert "office" in [row["id"] for row in csv_rows(admin, "readers")]

    press(admin, "Revoke office")
    expect(admin.get_by_role("button", name="Cancel")).to_be_focused()
    confirm(admin, "Revoke key")
    expect(admin.get_by_role("row", name="office")).to_have_count(0)
    assert answer() == 401


def test_a_release_is_rolled_back(admin, server):
    server.add_camera("released", LAYOUT, lot="released")
    model = BASE_STUDENT.read_bytes()
    backend = Backend(Settings(data_dir=server.process.log.parent))
    with closing(backend), backend.database.write() as connection:
        pk = get_camera(connection, "released").pk
        sha256 = store_model(backend.store, pk, model)
        for _ in range(2):
            go_live(connection, pk, add_release(connection, pk, sha256, len(model)))
    visit(admin, "/cameras/released", "released")
    press(admin, "Roll back")
    confirm(admin, "Roll back")
    expect(admin.get_by_text("release 1", exact=True)).to_be_visible()
    assert server.camera("released")["release"] == 1
    assert [row["current"] for row in csv_rows(admin, "releases")] == ["true", "false"]


def test_a_reader_sees_the_plan_but_no_camera_and_is_signed_out_with_the_key(page, server):
    server.add_camera("read", LAYOUT, lot="read")
    page.goto("/#/lots/read")
    sign_in(page, server.call("POST", "readers", json={"id": "planner"})["token"])
    expect(page.locator(".plan").get_by_role("img")).to_have_count(12)
    page.wait_for_function(SETTLED)
    assert page.get_by_role("alert").count() == page.get_by_role("link", name="camera").count() == 0
    visit(page, "/cameras/read", "Error")
    expect(page.get_by_role("alert")).to_contain_text("needs an operator or an admin")
    server.call("DELETE", "readers/planner")
    page.get_by_role("link", name="Go to the lots").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(page.get_by_text("Your sign-in has ended.")).to_be_visible()


@pytest.mark.parametrize(("width", "letter"), [(360, "w"), (860, "m")])
def test_no_page_is_wider_than_its_window(admin, server, width, letter):
    name = letter * 64
    server.add_camera(name, LAYOUT, lot=name)
    server.post_report(name, ago(minutes=30), statuses_with([0]))
    server.call("POST", f"lots/{name}/closures", json={"reason": letter * 200})
    admin.set_viewport_size({"width": width, "height": 740})
    for path, title in (
        (f"/lots/{name}", name),
        ("/", "Lots"),
        ("/cameras", "Cameras"),
        (f"/cameras/{name}", name),
        (f"/cameras/{name}/spaces", f"Spaces of {name}"),
        ("/add-camera", "Add a camera"),
        ("/import", "Import a spreadsheet"),
        ("/alerts", "Alerts"),
        ("/keys", "Keys"),
    ):
        visit(admin, path, title)
        assert admin.evaluate("() => document.documentElement.scrollWidth") <= width, path


def test_the_browser_is_told_to_refuse_markup_made_from_a_string(browser, server):
    with browser.new_page() as page:
        page.goto(server.url)
        attempt = "() => { try { document.body.innerHTML = 'x' } catch (e) { return e.message } }"
        assert "TrustedHTML" in page.evaluate(attempt)


def test_the_api_reference_needs_no_other_site(page):
    page.goto("/docs")
    expect(page.locator("[data-path='/v1/lots/{lot_id}/history']")).to_be_visible()


def test_only_the_pages_files_are_served(server):
    for name in ("..%2Fpages.py", "%00", "x" * 5000, "parts"):
        assert server.http.get(f"/static/{name}").status_code == 404
