"""The public page, the widget on another site, the sign and the dashboard's map."""

import io
import re
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from PIL import Image
from playwright.sync_api import expect

from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.forecasts.stored import store_a_forecast
from tests.dashboard.browsing import sign_in
from tests.server.conftest import ago, layout_of, locate, report
from tests.server.forecasts.counted_lots import add_counted_lot
from tests.servers import ADMIN_TOKEN, running_server

NAME = "<b>Market</b> square"


@pytest.fixture(scope="module")
def other_site(tmp_path_factory):
    """Another origin, which serves the files of `folder`."""
    folder = tmp_path_factory.mktemp("site")
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}", folder
        site.shutdown()


@pytest.fixture(scope="module")
def server(tmp_path_factory, other_site):
    folder = tmp_path_factory.mktemp("server")
    tiles = {"tile_url": f"{other_site[0]}/tile.png?{{z}}/{{x}}/{{y}}", "tile_credit": "© Tiles"}
    with running_server(folder, "--no-jobs", city_name="Pisa", **tiles) as server:
        server.add_camera("cam", layout_of(*"ABC"), lot="market")
        locate(server, "market", NAME, (43.71, 10.40))
        server.call("PATCH", "lots/market/spaces", json={"spaces": ["cam:C"], "kind": "accessible"})
        report(server, "cam", ago(seconds=5), A="occupied", B="occupied", C="empty")
        add_counted_lot(server, "garage")
        locate(server, "private", at=(43.73, 10.41))
        for lot in ("market", "garage"):
            server.call("PUT", f"lots/{lot}/published", json={"published": True})
        with closing(Backend(Settings(data_dir=folder))) as backend:
            while store_a_forecast(backend.database):
                pass
        yield server


@pytest.fixture
def phone(browser, server, other_site):
    """Fails its test on a script's error or a breach of the policy."""
    tile, faults = io.BytesIO(), []
    Image.new("RGB", (256, 256), "beige").save(tile, "PNG")
    (other_site[1] / "tile.png").write_bytes(tile.getvalue())
    place = {"geolocation": {"latitude": 43.711, "longitude": 10.4}, "permissions": ["geolocation"]}
    size = {"width": 360, "height": 740}
    with browser.new_context(base_url=server.url, viewport=size, **place) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        yield page
    assert faults == []


def test_a_driver_finds_a_space_now_and_later(phone):
    phone.goto("/parking")
    rows = phone.locator(".lot-list > li")
    expect(phone).to_have_title("Parking in Pisa")
    # The market's one free space is for disabled drivers.
    expect(rows).to_have_text([re.compile(r"garage\d+ free"), f"{NAME}1 of 1 accessible freeFull"])
    expect(phone.locator(".leaflet-tile-loaded").first).to_be_visible()
    expect(phone.get_by_text("© Tiles")).to_be_visible()

    phone.get_by_role("button", name="Accessible", exact=True).click()
    expect(rows.locator(".free-badge")).to_have_text(["1 free"])
    phone.get_by_role("button", name="Accessible", exact=True).click()
    phone.get_by_role("button", name="Near me").click()
    expect(rows.first).to_contain_text("110 m")

    phone.get_by_label("Arriving").select_option(index=6)
    expect(rows).to_contain_text(["No forecast", "99% chance of a space"])
    phone.locator(".pin[aria-label^=garage]").click()
    expect(rows.first.get_by_role("img", name="Free spaces")).to_be_visible()
    assert phone.url.endswith("#lot=garage")
    assert phone.evaluate("() => document.documentElement.scrollWidth") <= 360


def test_another_site_shows_the_widget_and_reads_published_data_alone(phone, server, other_site):
    origin, folder = other_site
    phone.goto("/")
    sign_in(phone, ADMIN_TOKEN)
    expect(phone.locator(".pin")).to_have_count(3)
    phone.locator(".pin[aria-label^=garage]").click()
    expect(phone.get_by_role("region", name="Forecast").get_by_text("99%").first).to_be_visible()
    markup = phone.get_by_role("region", name="Public addresses").locator("code").text_content()

    (folder / "index.html").write_text(markup.replace("lots=garage", "lots=private,garage"))
    phone.goto(origin)
    empty = server.get("lots/garage/occupancy")["empty"]
    expect(phone.frame_locator("iframe").locator("li")).to_have_text([f"garage{empty} free"])

    def read(path, **options):
        script = "([url, options]) => fetch(url, options).then((r) => r.json(), () => 'refused')"
        return phone.evaluate(script, [f"{server.url}/v1/{path}", options])

    assert read("lots/garage/occupancy")["empty"] == empty
    assert read("lots/private/occupancy") == "refused"
    assert read("lots", credentials="include") == "refused"
    assert read("lots", headers={"Authorization": f"Bearer {ADMIN_TOKEN}"}) == "refused"


def test_the_sign_goes_blank_when_it_is_cut_off(phone):
    phone.clock.install()
    phone.goto("/sign?lot=market")
    expect(phone.locator("main")).to_have_text("FULL")
    phone.route("**/v1/**", lambda route: route.abort())
    phone.clock.fast_forward("02:00")
    expect(phone.locator("main")).to_have_text("")


def test_the_sign_does_not_flicker_at_a_threshold(phone):
    phone.goto("/sign")

    def signs(*free, seconds=60):
        """What a lot of 100 shows for each number of free spaces in turn, by its first letter."""
        script = """async ([all, seconds]) => {
          const { BLANK, nextSign } = await import("/static/public/sign_state.js");
          let sign = BLANK;
          return all.map((free, n) => {
            const counts = { capacity: 100, empty: free ?? 0, unknown: free === null ? 100 : 0 };
            sign = nextSign(sign, counts, n * seconds * 1000);
            return sign.state[0];
          }).join("");
        }"""
        return phone.evaluate(script, [free, seconds])

    assert signs(50, 11, 10, 11, 10, 12, 13, 14, 11) == "ssaaaaass"
    assert signs(5, 1, 0, 1, 0, 2, 3, 4, 1) == "aafffffaa"
    assert signs(0, 1, 1, 1, seconds=300) == "fffa"
    assert signs(0, 40, 0, 40, 40, seconds=10) == "fffss"
    assert signs(40, None, 40, None, 40, seconds=10) == "suuus"
