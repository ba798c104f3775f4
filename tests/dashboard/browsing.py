"""The system's Chromium, kept off the network, and short ways to use a page in it."""

import csv
import io
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

# The shell is the same engine with no window round it, and opens a page for a third of the work.
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
# True once the page and each of its panels has its data.
SETTLED = "() => !document.querySelector('[aria-busy=true]')"


@contextmanager
def running_browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        yield browser
        browser.close()


def visit(page, path, title):
    page.goto(f"/#{path}")
    expect(page).to_have_title(f"{title} · Parkstill")
    page.wait_for_function(SETTLED)


def figure(page, label):
    return page.locator(".figures > div", has_text=label).locator(".value")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def confirm(page, verb):
    page.get_by_role("dialog").get_by_role("button", name=verb, exact=True).click()


def download(page, start):
    with page.expect_download() as downloading:
        start()
    return downloading.value.path().read_text("utf-8-sig")


def csv_rows(page, what):
    text = download(page, page.get_by_label(f"Download {what} as CSV").click)
    return list(csv.DictReader(io.StringIO(text)))


def sign_in(page, token):
    field, switch = (
        page.get_by_label("Admin token or reader's key"),
        page.get_by_text("Use a token"),
    )
    field.or_(switch).wait_for()
    if switch.is_visible():  # Once anyone has an account.
        switch.click()
    field.fill(token)
    page.get_by_role("button", name="Sign in", exact=True).click()
    page.get_by_role("button", name="Sign out").wait_for()
