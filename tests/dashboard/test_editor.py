import json

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.core.scenes import LAYOUT, lot_jpeg
from tests.dashboard.browsing import sign_in
from tests.dashboard.editing import click, drag, draw_row, exported, press
from tests.servers import ADMIN_TOKEN

# A row that runs away from the camera, so that its far end is half as tall.
RECEDING = [(40, 60), (600, 120), (600, 220), (40, 260)]


@pytest.fixture
def camera(request, server):
    name = request.node.name[5:60]
    server.add_camera(name, lot="edited")
    server.post_frame(name, lot_jpeg())
    return name


@pytest.fixture
def editor(admin, camera):
    admin.goto(f"/#/cameras/{camera}/spaces")
    admin.locator(".canvas").wait_for()
    return admin


def test_a_row_is_split_in_perspective_whatever_the_order_of_its_corners(editor):
    square = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
    ground = np.float32([(square + np.array([at, 0])) / (5, 1) for at in range(5)])
    tilt = cv2.getPerspectiveTransform(square, np.float32(RECEDING))
    draw_row(editor, [RECEDING[at] for at in (0, 3, 1, 2)], 5)
    spaces = exported(editor)
    assert list(spaces) == ["A1", "A2", "A3", "A4", "A5"]
    expected = cv2.perspectiveTransform(ground, tilt)
    np.testing.assert_allclose(list(spaces.values()), expected, atol=2)


def test_a_corner_is_dragged_while_zoomed_with_its_neighbour_and_undone(editor):
    draw_row(editor, [(100, 100), (500, 100), (500, 250), (100, 250)], 2)
    before = exported(editor)
    press(editor, "Select")
    press(editor, "Zoom in")
    click(editor, (220, 180))
    drag(editor, before["A1"][1], (330, 130))
    after = exported(editor)
    np.testing.assert_allclose([after["A1"][1], after["A2"][0]], [(330, 130)] * 2, atol=1)
    press(editor, "Undo")
    assert exported(editor) == before
    press(editor, "Redo")
    assert exported(editor) == after


def test_a_row_is_drawn_edited_and_saved_by_keyboard_alone(editor, server, camera):
    editor.locator(".canvas").focus()
    for direction, steps in (("Left", 8), ("Right", 16), ("Down", 4), ("Left", 16)):
        for _ in range(steps):
            editor.keyboard.press(f"Shift+Arrow{direction}")
        editor.keyboard.press("Space")
    for key in ("Enter", "n", "Delete", "Control+z", "p", "Delete"):
        editor.keyboard.press(key)
    editor.get_by_role("button", name="Save").press("Enter")
    editor.wait_for_url(f"**/cameras/{camera}")
    saved = server.get(f"cameras/{camera}/layout")["spaces"]
    assert [space["id"] for space in saved] == [f"A{n}" for n in range(1, 10)]


def test_an_import_is_fitted_to_the_picture_and_a_bad_one_says_why(editor):
    def choose(text):
        file = {"name": "spaces.json", "mimeType": "application/json", "buffer": text.encode()}
        editor.locator("input[accept*=json]").set_input_files(file)

    choose("{")
    expect(editor.locator(".toast.warning")).to_contain_text("JSON")
    # Ultralytics' format does not state its picture's size.
    choose(json.dumps([{"points": (space.polygon * 2).tolist()} for space in LAYOUT.spaces]))
    editor.get_by_label("Width").fill("1280")
    editor.get_by_label("Height").fill("720")
    editor.keyboard.press("Enter")
    expect(editor.get_by_text("Imported 12 spaces")).to_be_visible()
    points = [space.points for space in LAYOUT.spaces]
    np.testing.assert_allclose(list(exported(editor).values()), points)


def test_unsaved_spaces_outlive_a_stray_click_and_the_sign_in(editor, server, camera):
    draw_row(editor, RECEDING, 3)
    with editor.expect_event("dialog") as asked:
        editor.once("dialog", lambda dialog: dialog.dismiss())
        editor.get_by_role("link", name="Alerts").click()
    assert "without saving" in asked.value.message
    editor.context.clear_cookies()
    press(editor, "Save")
    sign_in(editor, ADMIN_TOKEN)
    press(editor, "Save")
    editor.wait_for_url(f"**/cameras/{camera}")
    assert len(server.get(f"cameras/{camera}/layout")["spaces"]) == 3
