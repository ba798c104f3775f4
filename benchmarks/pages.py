"""Times every page in Chromium with 1,000 lots stored. Fails if one takes over 300 ms.

python -m benchmarks.pages
"""

import sys

from benchmarks.sites import CAMERA, LOT, running_site
from benchmarks.timing import print_table, repeated, require_within
from tests.dashboard.browsing import CHROMIUM, SETTLED, running_browser, sign_in
from tests.servers import ADMIN_TOKEN

LIMIT_MS = 300
PAGES = [
    *("/", "/lots/lot-0010", f"/lots/{LOT}", "/cameras", f"/cameras/{CAMERA}"),
    *(f"/cameras/{CAMERA}/spaces", "/add-camera", "/alerts", "/keys"),
]
# From the change of address to the frame that shows every panel's data. Pictures may follow.
_VISIT = f"""async (path) => {{
    const started = performance.now();
    location.hash = path;
    await new Promise((resolve) => addEventListener("hashchange", resolve, {{ once: true }}));
    do await new Promise(requestAnimationFrame); while (!({SETTLED})());
    await new Promise(setTimeout);
    return performance.now() - started;
}}"""


def time_visit(page, path):
    page.evaluate(_VISIT, "/no-such-page")
    page.wait_for_timeout(200)  # The last page's pictures must not be charged to this one.
    milliseconds = page.evaluate(_VISIT, path)
    assert not page.locator("main [role=alert]:not(:empty)").count(), page.inner_text("main")
    return milliseconds


def main():
    if CHROMIUM is None:
        sys.exit("this needs Debian's chromium: apt install chromium")
    with running_site(10) as server, running_browser() as browser:
        page = browser.new_page()
        page.goto(server.url)
        sign_in(page, ADMIN_TOKEN)
        timings = {path: repeated(lambda _, path=path: time_visit(page, path)) for path in PAGES}
    rows = [[f"`#{path}`", timing.median, timing.first] for path, timing in timings.items()]
    print_table(["Page, ms", "Median", "First visit"], rows)
    require_within(LIMIT_MS, timings)


if __name__ == "__main__":
    main()
