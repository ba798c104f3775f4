import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import CHROMIUM, running_browser, sign_in
from tests.servers import ADMIN_TOKEN, running_server

PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium: apt install chromium-headless-shell")
    with running_browser() as browser:
        yield browser


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Shared, so each test names its own lots and cameras."""
    with running_server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def page(browser, server):
    """Fails its test on a script's error, a breach of the policy or a request to another site."""
    faults = []

    def on_console(message):
        # The browser also logs each refusal that a page expects and explains.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def on_request(request):
        if not request.url.removeprefix("blob:").startswith((server.url, "data:")):
            faults.append(f"asked for {request.url}")

    size = {"width": 1280, "height": 900}
    with browser.new_context(base_url=server.url, viewport=size, timezone_id="UTC") as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", on_console)
        page.on("pageerror", faults.append)
        page.on("request", on_request)
        yield page
    assert faults == []


@pytest.fixture
def admin(page):
    page.goto("/")
    sign_in(page, ADMIN_TOKEN)
    return page
