"""Times every page in Chromium with 1,000 lots stored. Fails if one takes over 300 ms.

python -m benchmarks.pages
"""

import statistics
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import Page
from sqlalchemy import insert

from benchmarks.queries import BIG, LIMIT_MS, RUNS, seed_city
from parkstill_core.images import encode_jpeg
from parkstill_server import clock
from parkstill_server.backend import Backend
from parkstill_server.cameras.cameras import get_camera
from parkstill_server.onboarding.tables import LABEL_TYPE, Stage, frames
from parkstill_server.settings import Settings
from tests.core.scenes import draw_lot
from tests.dashboard.browsing import CHROMIUM, SETTLED, running_browser, sign_in
from tests.servers import ADMIN_TOKEN, running_server

CAMERA = "cam-0001"
PAGES = [
    *("/", "/lots/lot-0010", f"/lots/{BIG}", "/cameras", f"/cameras/{CAMERA}"),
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


def add_week_of_frames(backend: Backend) -> None:
    """One every five minutes, with labels for 100 spaces. They share one picture."""
    backend.store.put("picture", encode_jpeg(cv2.resize(draw_lot(range(6)), (1280, 720))))
    random, now = np.random.default_rng(0), clock.now()
    with backend.database.write() as connection:
        same = {"camera_pk": get_camera(connection, CAMERA).pk, "key": "picture", "shift": (0, 0)}
        same |= {"received_at": now, "stage": Stage.LABELLED, "layout_version": 1}
        rows = [
            {
                "captured_at": at,
                "local_day": clock.moment(at).date(),
                "labels": random.random(100).astype(LABEL_TYPE).tobytes(),
                **same,
            }
            for at in range(now - 7 * clock.DAY, now, 5 * clock.MINUTE)
        ]
        connection.execute(insert(frames), rows)


def time_visit(page: Page, path: str) -> float:
    page.evaluate(_VISIT, "/no-such-page")
    page.wait_for_timeout(200)  # The last page's pictures must not be charged to this one.
    milliseconds: float = page.evaluate(_VISIT, path)
    assert not page.locator("main [role=alert]:not(:empty)").count(), page.inner_text("main")
    return milliseconds


def main() -> None:
    if CHROMIUM is None:
        sys.exit("this needs Debian's chromium: apt install chromium")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with closing(Backend.prepared(Settings(data_dir=folder))) as backend:
            seed_city(backend)
            add_week_of_frames(backend)
        with running_server(folder, "--no-jobs") as server, running_browser() as browser:
            page = browser.new_page()
            page.goto(server.url)
            sign_in(page, ADMIN_TOKEN)
            print(f"{'first':>7} {'median':>7}  (ms, of {RUNS} visits after the first)")
            slow = []
            for path in PAGES:
                first, *later = (time_visit(page, path) for _ in range(1 + RUNS))
                median = statistics.median(later)
                print(f"{first:7.0f} {median:7.0f}  {path}", flush=True)
                if median > LIMIT_MS:
                    slow.append(path)
    if slow:
        sys.exit(f"over {LIMIT_MS} ms: {', '.join(slow)}")


if __name__ == "__main__":
    main()
