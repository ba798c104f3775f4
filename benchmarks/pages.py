"""Times every page in Chromium, on the cities of `routes.py`.

python -m benchmarks.pages

It fails if a page takes over 300 ms. Those of the lot and the camera of 1,000 spaces may take a
second.
"""

import sys
from contextlib import closing

from benchmarks.sites import CAMERA, LOT, SCALES, running_site
from benchmarks.timing import print_scales, repeated, require_within
from tests.dashboard.browsing import CHROMIUM, SETTLED, running_browser, sign_in
from tests.servers import ADMIN_TOKEN

LIMIT_MS, LARGE_LIMIT_MS = 300, 1000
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


def time_site(browser, scale):
    with running_site(scale) as server, closing(browser.new_page()) as page:
        page.goto(server.url)
        sign_in(page, ADMIN_TOKEN)
        return {f"#{path}": repeated(lambda _, path=path: time_visit(page, path)) for path in PAGES}


def main():
    if CHROMIUM is None:
        sys.exit("this needs Debian's chromium: apt install chromium")
    with running_browser() as browser:
        small, large = (time_site(browser, scale) for scale in SCALES)
    print_scales("Page", small, large)
    require_within(LIMIT_MS, small)
    require_within(LIMIT_MS, {n: large[n] for n in large if LOT not in n and CAMERA not in n})
    require_within(LARGE_LIMIT_MS, large)


if __name__ == "__main__":
    main()
