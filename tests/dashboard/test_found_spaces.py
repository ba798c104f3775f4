"""Found spaces in the browser and the terminal. The test runs the jobs, with a stand-in finder."""

import json
import os
import subprocess

import numpy as np
import pytest
from playwright.sync_api import expect

from parkstill_core.layouts.layout import Layout, shifted
from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.jobs.registry import due_jobs
from parkstill_server.jobs.worker import Worker
from tests.dashboard.browsing import confirm, press, visit
from tests.server.finding.conftest import places
from tests.servers import ADMIN_TOKEN, command, running_server, wait_until
from tests.stand_in_finder import StandInFinder


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server"), "--no-jobs") as server:
        yield server


@pytest.fixture
def work(server):
    backend = Backend(Settings(data_dir=server.process.log.parent))
    worker = Worker(backend)

    def has_cameras_job():
        with backend.database.read() as connection:
            return any(kind.has_work for kind, _ in due_jobs(connection, "training"))

    def run():
        wait_until(has_cameras_job)
        while worker.run_next("training"):
            pass

    yield run
    backend.close()


@pytest.fixture
def finder(monkeypatch, simulated):
    bays = simulated[0].spaces
    finder = StandInFinder(monkeypatch, bays[:29])
    finder.doubtful, finder.informal = bays[12:14], [bays[29]]
    return finder


@pytest.fixture
def post(server, simulated, work):
    def post_frames(camera, *times):
        for at in times:
            assert server.post_frame(camera, simulated[1][2][1], at).is_success
        work()

    return post_frames


def saved(server, camera):
    return places(server.get(f"cameras/{camera}/layout")["spaces"])


def test_from_adding_a_camera_to_an_accepted_proposal(admin, server, finder, post, simulated):
    server.call("PUT", "lots/square", json={"name": "Square", "timezone": "UTC"})
    visit(admin, "/add-camera?lot=square", "Add a camera")
    admin.get_by_label("Name", exact=True).fill("roof")
    press(admin, "Add camera")
    expect(admin.get_by_text("Once the agent runs, the spaces are found for you")).to_be_visible()

    post("roof", None)
    picture = admin.get_by_alt_text("The view of camera roof")
    expect(picture).to_have_js_property("naturalWidth", 960)
    expect(admin.locator("g.doubtful text")).to_have_text(["13?", "14?"])

    press(admin, "Rub out an area")
    picture.scroll_into_view_if_needed()
    box = picture.bounding_box()
    admin.mouse.move(box["x"] + 2, box["y"] + 2)
    admin.mouse.down()
    admin.mouse.move(box["x"] + box["width"] + 9, box["y"] + 0.3 * box["height"], steps=3)
    admin.mouse.up()
    expect(admin.get_by_role("button", name="Accept 19 spaces")).to_be_visible()
    admin.get_by_role("checkbox", name="Count place 30").click()
    press(admin, "Accept 20 spaces")

    expect(admin.locator(".heading .badges")).to_have_text("Onboarding")
    assert [*saved(server, "roof").values()] == [*places(simulated[0].spaces[10:]).values()]
    assert server.camera("roof")["layout_origin"] == "accepted"


def test_unchecked_spaces_are_marked_until_they_are_saved(admin, server, finder, post):
    server.add_camera("gate", lot="yard")
    post("gate", *(f"2025-03-0{day}T09:00" for day in (3, 4, 5)))
    visit(admin, "/cameras", "Cameras")
    expect(admin.get_by_role("row", name="gate")).to_contain_text("Found, not checked")
    visit(admin, "/lots/yard", "yard")
    press(admin, "Publish")
    expect(admin.get_by_role("dialog")).to_contain_text("Nobody has checked the spaces of gate")
    confirm(admin, "Publish")
    expect(admin.get_by_text("Spaces not checked (gate)")).to_be_visible()

    visit(admin, "/cameras/gate", "gate")
    expect(admin.get_by_text("being counted and published")).to_be_visible()
    admin.get_by_role("checkbox", name="Count place 30").press("Space")
    admin.get_by_role("link", name="Edit", exact=True).click()
    expect(admin.locator(".count")).to_have_text("30 spaces")
    press(admin, "Save")
    expect(admin.locator(".heading .badges")).to_have_text("Onboarding")
    assert len(saved(server, "gate")) == 30


def test_a_view_with_no_parking_says_so_and_can_be_started_again(admin, server, finder, post):
    finder.spaces, finder.informal = [], []
    server.add_camera("lawn", lot="park")
    post("lawn", None)
    visit(admin, "/cameras/lawn", "lawn")
    expect(admin.get_by_text("No parking was found in this view")).to_be_visible()
    expect(admin.get_by_role("button", name="Accept")).to_have_count(0)
    expect(admin.get_by_text("Least certain labels")).to_be_hidden()
    press(admin, "Start again")
    confirm(admin, "Start again")
    expect(admin.get_by_text("Waiting for the first frame")).to_be_visible()


def test_find_spaces_adds_what_is_missing(admin, server, finder, work, simulated):
    drawn = Layout(image_size=(960, 540), spaces=simulated[0].spaces[:20])
    server.add_camera("half", drawn, lot="half")
    server.post_frame("half", simulated[1][2][1])
    visit(admin, "/cameras/half/spaces", "Spaces of half")
    press(admin, "Find spaces")
    expect(admin.get_by_text("ask it for a fresh picture")).to_be_visible()
    press(admin, "Fresh picture")
    confirm(admin, "Ask the camera")
    expect(admin.get_by_text("Waiting for the camera.")).to_be_visible()
    server.post_frame("half", simulated[1][2][1])
    expect(admin.get_by_text("On a fresh picture.")).to_be_visible()
    press(admin, "Find spaces")
    work()
    expect(admin.get_by_text("Added 9 spaces.")).to_be_visible()
    press(admin, "Save")
    expect(admin).to_have_title("half · Parkstill")
    assert saved(server, "half").items() > places(drawn.spaces).items()


def test_find_spaces_carries_ids_over_a_move(admin, server, finder, work, simulated):
    drawn, moved = simulated[0], shifted(simulated[0], (-60, 10))
    finder.spaces, finder.informal = list(moved.spaces), []
    server.add_camera("bumped", drawn, lot="bumped")
    fault = {"code": "moved", "detail": "the view has shifted"}
    server.call("PUT", "cameras/bumped/health", json={"faults": [fault]})
    visit(admin, "/cameras/bumped/spaces", "Spaces of bumped")
    picture = {"name": "now.jpg", "mimeType": "image/jpeg", "buffer": simulated[1][2][1]}
    admin.locator("input[accept='image/*']").set_input_files(picture)
    expect(admin.get_by_text("On your picture")).to_be_visible()
    press(admin, "Find spaces")
    expect(admin.get_by_role("dialog")).to_contain_text("Your picture is sent to the server")
    confirm(admin, "Send and search")
    work()
    expect(admin.get_by_text("Carried 30 spaces over to the new view.")).to_be_visible()
    assert saved(server, "bumped") == places(drawn.spaces)
    press(admin, "Save")
    expect(admin).to_have_title("bumped · Parkstill")
    now = saved(server, "bumped")
    assert tuple(now) == drawn.space_ids
    np.testing.assert_allclose([*now.values()], [*places(moved.spaces).values()], atol=1)
    assert server.get("cameras/bumped/layout/view")["since"] == 2


def test_the_commands_do_the_same(server, finder, post):
    def run(*arguments):
        line = [command("parkstill"), *arguments, "--server", server.url]
        variables = os.environ | {"PARKSTILL_ADMIN_TOKEN": ADMIN_TOKEN}
        return subprocess.run(line, env=variables, capture_output=True, text=True)

    server.add_camera("mast", lot="quay")
    post("mast", *(f"2025-03-0{day}T09:00" for day in (3, 4, 5)))
    assert "found, not checked" in run("camera", "show", "mast").stdout
    assert "--allow-unchecked" in run("lot", "publish", "quay").stderr
    assert "is no box" in run("camera", "ignore", "mast", "0,0,960,160").stderr
    run("camera", "ignore", "mast", "0,0,1,0.3")
    shown = run("camera", "proposal", "mast")
    assert len(json.loads(shown.stdout)["spaces"]) == 19
    assert "Doubtful, but counted: 13, 14." in shown.stderr
    assert "of 20 spaces" in run("camera", "accept", "mast", "--also", "30").stderr
    assert run("lot", "publish", "quay").returncode == 0
