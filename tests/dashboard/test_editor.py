import json

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.core.scenes import LAYOUT, lot_jpeg
from tests.dashboard.browsing import confirm, press, sign_in
from tests.dashboard.editing import click, drag, draw_row, exported
from tests.server.conftest import layout_of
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


def saved_ids(editor, server, camera):
    editor.wait_for_url(f"**/cameras/{camera}")
    return [space["id"] for space in server.get(f"cameras/{camera}/layout")["spaces"]]


def test_an_unfinished_outline_is_not_lost_without_a_word(editor, server, camera):
    click(editor, *RECEDING[:3])
    with editor.expect_event("dialog"):
        editor.once("dialog", lambda dialog: dialog.dismiss())
        editor.get_by_role("link", name="Alerts").click()
    press(editor, "Drop")
    draw_row(editor, RECEDING, 2)
    click(editor, (50, 300))
    press(editor, "Save")
    expect(editor.locator(".toast.warning")).to_contain_text("outline")
    assert server.camera(camera)["layout_version"] is None


def test_an_id_that_is_typed_is_saved_even_after_a_sign_in_elsewhere(editor, server, camera):
    draw_row(editor, RECEDING, 2)
    press(editor, "Select")
    click(editor, (100, 150))
    editor.get_by_label("Space id").fill("Mayor")
    editor.request.post("/v1/sign-in", data={"token": ADMIN_TOKEN})  # As another tab would.
    press(editor, "Save")
    assert saved_ids(editor, server, camera) == ["Mayor", "A2"]


def test_spaces_saved_by_someone_else_are_replaced_only_on_request(editor, server, camera):
    draw_row(editor, RECEDING, 2)
    server.set_layout(camera, LAYOUT)
    press(editor, "Save")
    confirm(editor, "Cancel")
    assert server.camera(camera)["layout_version"] == 1
    press(editor, "Save")
    confirm(editor, "Replace")
    assert saved_ids(editor, server, camera) == ["A1", "A2"]


def test_undoing_a_drag_leaves_the_number_that_the_field_shows(editor):
    click(editor, *RECEDING)
    drag(editor, RECEDING[0], (60, 40))
    editor.get_by_label("Spaces in the row").fill("3")
    press(editor, "Undo")
    press(editor, "Add row")
    assert len(exported(editor)) == 3


def test_a_drag_draws_again_only_the_spaces_that_it_changes(admin, server, camera):
    server.set_layout(camera, layout_of(*range(1000)))
    admin.goto(f"/#/cameras/{camera}/spaces")
    admin.locator(".canvas").press("n")
    shapes = admin.locator(".drawn")
    shapes.evaluate_all("(shapes) => shapes.forEach((shape) => (shape.dataset.old = ''))")
    drag(admin, (0.64, 7.5), (100, 100))
    assert admin.locator(".drawn:not([data-old])").count() in (1, 2)
    assert shapes.count() == 1000


def test_saving_after_a_move_adopts_the_view_only_when_the_spaces_are_said_to_fit(
    admin, server, camera
):
    server.set_layout(camera, LAYOUT)
    faults = [{"code": "moved", "detail": "turned"}]
    server.call("PUT", f"cameras/{camera}/health", json={"faults": faults})
    for version in (1, 2):
        admin.goto(f"/#/cameras/{camera}/spaces")
        admin.get_by_label("They fit").set_checked(version == 2)
        press(admin, "Save")
        admin.wait_for_url(f"**/cameras/{camera}")
        view = server.get(f"cameras/{camera}/layout/view")
        assert (view["since"], bool(view["reference"])) == (version, True)
