"""An admin adds a person, who signs in, and whose look at a picture is then found."""

from playwright.sync_api import expect

from tests.dashboard.browsing import confirm, csv_rows, press, sign_in, visit
from tests.server.conftest import layout_of
from tests.servers import ADMIN_TOKEN


def test_an_operator_of_one_lot_and_the_record_of_what_they_saw(admin, server, simulated):
    page = admin
    server.add_camera("quay-cam", simulated[0], lot="quay")
    server.add_camera("hill-cam", layout_of("A"), lot="hill")
    assert server.post_frame("quay-cam", simulated[1][0][1]).is_success
    visit(page, "/people", "People")
    press(page, "Add a person")
    page.get_by_label("Account", exact=True).fill("warden")
    page.get_by_label("Role").select_option("operator")
    page.get_by_label("All lots").uncheck()
    page.locator("dialog input[value=quay]").check()
    confirm(page, "Add")
    password = page.locator("dialog code").inner_text()
    confirm(page, "Done")
    press(page, "Sign out")

    press(page, "Use a password")
    page.get_by_label("Account").fill("warden")
    page.get_by_label("Password").fill(password)
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("This page needs an admin.")
    expect(page.locator(".masthead nav")).not_to_contain_text("People")
    visit(page, "/", "Lots")
    expect(page.locator("table.rows tbody tr")).to_have_count(1)
    expect(page.get_by_role("button", name="Add a lot")).to_have_count(0)
    visit(page, "/lots/quay", "quay")
    expect(page.get_by_role("button", name="Edit", exact=True)).to_be_visible()
    expect(page.get_by_role("button", name="Publish")).to_have_count(0)
    with page.expect_response("**/image"):
        page.goto("/#/cameras/quay-cam/spaces")
    press(page, "Sign out")

    sign_in(page, ADMIN_TOKEN)
    visit(page, "/audit", "Audit record")
    press(page, "Pictures")
    press(page, "warden")
    expect(page.get_by_label("Stop keeping to warden")).to_be_visible()
    link = page.get_by_role("link", name="Open").first.get_attribute("href")
    assert "captured_at=" in link
    assert server.http.get(link).headers["content-type"] == "image/jpeg"
    seen = {(row["who"], row["kind"], row["camera"]) for row in csv_rows(page, "the record")}
    assert seen == {("warden", "picture", "quay-cam")}
