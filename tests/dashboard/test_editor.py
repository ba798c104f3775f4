import json

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.core.scenes import LAYOUT, lot_jpeg
from tests.dashboard.browsing import confirm, press, sign_in
from tests.dashboard.editing import click, drag, draw_row, exported, import_file, on_screen
from tests.server.conftest import layout_of
from tests.servers import ADMIN_TOKEN, running_server

# A row that runs away from the camera, so that its far end is half as tall.
RECEDING = [(40, 60), (600, 120), (600, 220), (40, 260)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """With jobs, the finder would spend seconds on each test's frame."""
    with running_server(tmp_path_factory.mktemp("server"), "--no-jobs") as server:
        yield server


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
    import_file(editor, "{")
    expect(editor.locator(".toast.warning")).to_contain_text("JSON")
    # Ultralytics' format does not state its picture's size.
    doubled = [{"points": (space.polygon * 2).tolist()} for space in LAYOUT.spaces]
    import_file(editor, json.dumps(doubled))
    expect(editor.get_by_role("dialog")).to_contain_text("a guess, from the picture on show")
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
        expect(admin).to_have_title(f"{camera} · Parkstill")  # Or the old editor is still on show.
        view = server.get(f"cameras/{camera}/layout/view")
        assert (view["since"], bool(view["reference"])) == (version, True)


def two_spaces(editor):
    draw_row(editor, [(100, 100), (500, 100), (500, 250), (100, 250)], 2)
    press(editor, "Select")
    click(editor, (200, 180))


def test_a_typed_id_is_kept_when_the_selection_moves_on(editor):
    two_spaces(editor)
    name = editor.get_by_label("Space id")
    name.fill("Mayor")
    click(editor, (400, 180))
    expect(name).to_have_value("A2")
    name.fill("Mayor")
    click(editor, (200, 180))
    expect(editor.locator(".toast.warning")).to_contain_text("already a space Mayor")
    expect(editor.locator(".drawn.selected")).to_have_attribute("data-id", "A2")
    press(editor, "Undo")
    expect(name).to_have_value("A2")
    name.fill("Clerk")
    click(editor, (400, 180))  # The same space, whose id this press changes.
    expect(editor.locator(".drawn.selected")).to_have_attribute("data-id", "Clerk")
    name.fill("Visitor")
    press(editor, "Row")
    assert list(exported(editor)) == ["Mayor", "Visitor"]


def test_a_dragged_corner_leaves_the_corners_that_it_passes_over(editor):
    two_spaces(editor)
    before = exported(editor)
    editor.mouse.move(*on_screen(editor, before["A1"][1]))
    editor.mouse.down()
    for point in (before["A2"][1], (400, 50)):
        editor.mouse.move(*on_screen(editor, point))
    editor.mouse.up()
    after = exported(editor)
    assert after["A2"][1] == before["A2"][1]
    np.testing.assert_allclose([after["A1"][1], after["A2"][0]], [(400, 50)] * 2, atol=1)


def test_export_and_save_both_take_the_row_as_it_is_typed(editor, server, camera):
    click(editor, *RECEDING)
    count = editor.get_by_label("Spaces in the row")
    count.fill("")
    count.press_sequentially("2500")
    for action in ("Save", "Export"):
        editor.evaluate("document.querySelector('.toasts').replaceChildren()")
        press(editor, action)
        expect(editor.locator(".toast.warning")).to_contain_text("from 1 to 2000")
    count.press("Backspace")
    assert len(exported(editor)) == 250
    press(editor, "Save")
    assert len(saved_ids(editor, server, camera)) == 250


def test_undo_and_redo_keys_work_wherever_the_focus_is_but_in_a_field(editor):
    two_spaces(editor)
    editor.get_by_label("Space id").press("Control+z")
    expect(editor.locator(".drawn")).to_have_count(2)
    press(editor, "Zoom to fit")
    editor.keyboard.press("Control+z")
    expect(editor.locator(".drawn")).to_have_count(0)
    editor.get_by_role("heading", name="Draw the spaces").click()
    editor.keyboard.press("Control+y")
    expect(editor.locator(".drawn")).to_have_count(2)


def test_a_refused_polygon_is_marked_until_it_is_mended(editor, server, camera):
    two_spaces(editor)
    drag(editor, (100, 100), (200, 320))
    click(editor, (400, 180))
    press(editor, "Save")
    expect(editor.locator(".toast.warning")).to_contain_text("space 'A1' crosses itself")
    expect(editor.locator(".refused.selected")).to_have_attribute("data-id", "A1")
    drag(editor, (200, 320), (100, 100))
    expect(editor.locator(".refused")).to_have_count(0)
    press(editor, "Save")
    assert saved_ids(editor, server, camera) == ["A1", "A2"]


def test_with_no_frame_an_import_guesses_no_size(admin, server):
    server.add_camera("unseen", lot="edited")
    admin.set_viewport_size({"width": 390, "height": 844})
    admin.goto("/#/cameras/unseen/spaces")
    import_file(admin, json.dumps([{"points": RECEDING}]))
    expect(admin.get_by_role("dialog")).to_contain_text("no frame to tell the size from")
    assert [admin.get_by_label(side).input_value() for side in ("Width", "Height")] == ["", ""]


def test_two_fingers_zoom_about_their_middle_and_place_nothing(editor):
    editor.set_viewport_size({"width": 390, "height": 844})
    draw_row(editor, RECEDING, 8)
    editor.locator(".canvas").scroll_into_view_if_needed()
    x, y = on_screen(editor, (320, 180))
    step = on_screen(editor, (330, 180))[0] - x
    screen = editor.context.new_cdp_session(editor)

    def touch(kind, *offsets):
        points = [{"x": x + offset, "y": y, "id": at} for at, offset in enumerate(offsets)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    touch("touchStart", -30)
    touch("touchStart", -30, 30)
    for reach in (50, 70, 90):
        touch("touchMove", -reach, reach)
    touch("touchEnd")
    zoomed = [on_screen(editor, (across, 180)) for across in (320, 330)]
    np.testing.assert_allclose(zoomed, [(x, y), (x + 3 * step, y)], atol=1)
    expect(editor.get_by_text("0 of 4")).to_be_visible()
    touch("touchStart", 0)
    touch("touchEnd")
    expect(editor.get_by_text("1 of 4")).to_be_visible()


def test_an_import_tells_what_it_leaves_out_and_keeps_ids_in_their_places(admin, server, camera):
    server.set_layout(camera, LAYOUT)
    admin.set_viewport_size({"width": 390, "height": 844})
    admin.goto(f"/#/cameras/{camera}/spaces")
    admin.locator(".canvas").wait_for()
    backwards = [space.points for space in reversed(LAYOUT.spaces)]
    file = json.dumps({"size": LAYOUT.image_size, "bays": backwards, "lanes": [RECEDING]})
    for own_ids, ids in ((False, LAYOUT.space_ids[::-1]), (True, map(str, range(1, 13)))):
        import_file(admin, file)
        expect(admin.get_by_role("dialog")).to_contain_text("'lanes' (1)")
        admin.get_by_label("Use the file's ids").set_checked(own_ids)
        confirm(admin, "Import")
        expect(admin.get_by_role("dialog")).to_have_count(0)
        spaces = exported(admin)
        assert list(spaces) == list(ids)
        np.testing.assert_allclose(list(spaces.values()), backwards)
