"""From nothing to a lot with statuses and charts, through the browser and the real agent."""

import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from tests.dashboard.browsing import press, sign_in
from tests.dashboard.editing import draw_row
from tests.servers import ADMIN_TOKEN, Process, command


def test_an_operator_brings_a_camera_from_nothing_to_statuses(page, server, simulated, tmp_path):
    layout, shots = simulated[0], simulated[1][:5]
    row = layout.spaces[10:20]
    # The folder's name would break a command that did not quote it.
    folder = tmp_path / "it's $(false) here"
    folder.mkdir()
    for ago, (_, jpeg, _) in enumerate(reversed(shots)):
        taken = datetime.now(UTC) - timedelta(minutes=30 * ago)
        (folder / f"{taken:%Y-%m-%d_%H_%M_%S}.jpg").write_bytes(jpeg)

    page.goto("/")
    page.get_by_label("Admin token or reader's key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The token is wrong")
    sign_in(page, ADMIN_TOKEN)

    press(page, "Add a lot")
    page.get_by_label("Name").fill("Praça Central")
    press(page, "Add lot")
    expect(page).to_have_url(re.compile("#/lots/praca-central$"))
    page.get_by_role("link", name="Add a camera").first.click()
    page.get_by_label("Name", exact=True).fill("roof")
    press(page, "Add camera")
    page.get_by_label("Source").fill(f"~/{folder.name}")
    expect(page.get_by_text("Waiting for the first frame")).to_be_visible()

    line = f"{page.get_by_label('Agent command').inner_text()} --once"
    assert "here" not in line.partition("parkstill-edge")[2]  # A source may hold a password.
    path = f"{Path(command('parkstill-edge')).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"PATH": path, "HOME": tmp_path, "PARKSTILL_DATA_DIR": tmp_path / "agent"}
    with Process(["sh", "-c", line], tmp_path / "agent.log", **variables):
        expect(page.get_by_text("Waiting for the first frame")).to_be_hidden()
        page.goto("/#/cameras/roof/spaces")
        draw_row(page, [row[0].points[0], *row[-1].points[1:3], row[0].points[3]], len(row))
        press(page, "Save")
        expect(page.locator(".figures > div", has_text="Frames labelled")).to_contain_text(
            f"Frames labelled{len(shots)}"
        )
    saved = server.get("cameras/roof/layout")["spaces"]
    np.testing.assert_allclose([s["points"] for s in saved], [s.points for s in row], atol=2)
    expect(page.get_by_role("region", name="The teacher's view").locator("g")).to_have_count(10)

    # The labels appear with no reload, and a double click on one counts once.
    page.mouse.move(0, 0)
    crop = page.locator(".crops li").first
    occupied = crop.get_by_role("button", name="Occupied")
    occupied.click()
    expect(occupied).to_have_attribute("aria-pressed", "true")
    occupied.dispatch_event("click", {"detail": 2})
    expect(crop.get_by_role("button", pressed=True)).to_contain_text("Occupied")
    assert server.get("cameras/roof/labels/least-certain")[0]["correction"] == "occupied"

    page.get_by_role("link", name="Praça Central").click()
    truth = shots[-1][2][10:20]
    expect(page.locator(".plan .space title")).to_have_text(
        [f"A{n}: {'occupied' if taken else 'free'}" for n, taken in enumerate(truth, 1)]
    )
    page.get_by_role("application", name="Occupancy over time").focus()
    expect(page.locator(".readout").first).to_contain_text("% occupied")
    expect(page.locator(".heat-map td[class^=shade]").first).to_be_visible()
    expect(page.get_by_role("application", name="Stays by their length")).to_be_visible()
