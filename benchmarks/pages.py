"""Every page in Chromium, for `server.py`."""

from contextlib import closing
from functools import partial

from benchmarks.sites import CAMERA, LOT, PASSWORD
from benchmarks.timing import repeated
from tests.dashboard.browsing import SETTLED, running_browser

RUNS = 3
PAGES = [
    *("/", "/lots/lot-0010", f"/lots/{LOT}", "/districts", "/overstays", f"/study?lot={LOT}"),
    *("/cameras", "/add-camera", "/import", "/spot-checks", "/alerts"),
    *(f"/cameras/{CAMERA}{page}" for page in ("", "/spaces", "/privacy")),
    *("/people", "/keys", "/audit", "/account"),
]
PUBLIC_PAGES = ["/parking", f"/widget?lots={LOT}", f"/sign?lot={LOT}"]
# Until the frame that shows every panel's data. Pictures may follow.
_DRAWN = f"""
    do await new Promise(requestAnimationFrame); while (!({SETTLED})());
    await new Promise(setTimeout);
"""
_VISIT = f"""async (path) => {{
    const started = performance.now();
    location.hash = path;
    await new Promise((resolve) => addEventListener("hashchange", resolve, {{ once: true }}));
    {_DRAWN}
    return performance.now() - started;
}}"""


def time_visit(page, path, _run):
    page.evaluate(_VISIT, "/no-such-page")
    page.wait_for_timeout(100)  # The last page's pictures must not be charged to this one.
    milliseconds = page.evaluate(_VISIT, path)
    assert not page.locator("main [role=alert]:not(:empty)").count(), page.inner_text("main")
    return milliseconds


def time_load(page, url, _run):
    page.goto(url)
    return page.evaluate(f"async () => {{ {_DRAWN} return performance.now(); }}")


def time_pages(server, _scale):
    with running_browser() as browser, closing(browser.new_page()) as page:
        timings = {
            path: repeated(partial(time_load, page, server.url + path), RUNS)
            for path in PUBLIC_PAGES
        }
        person = {"account": "person-0", "password": PASSWORD}
        assert page.request.post(f"{server.url}/v1/sign-in", data=person).ok
        page.goto(f"{server.url}/#/account")
        page.get_by_role("button", name="Sign out").wait_for()
        return timings | {
            f"/#{path}": repeated(partial(time_visit, page, path), RUNS) for path in PAGES
        }
