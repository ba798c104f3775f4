"""Working the layout editor in the picture's own coordinates."""

import json

from tests.dashboard.browsing import download, press


def on_screen(page, point):
    to_screen = """(surface, [x, y]) => {
        const found = new DOMPoint(x, y).matrixTransform(surface.getScreenCTM());
        return [found.x, found.y];
    }"""
    return page.locator(".canvas > svg").evaluate(to_screen, [float(value) for value in point])


def click(page, *points):
    for point in points:
        page.mouse.click(*on_screen(page, point))


def drag(page, start, end):
    target = on_screen(page, end)
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*target, steps=3)
    page.mouse.up()


def draw_row(page, corners, spaces):
    click(page, *corners)
    page.get_by_label("Spaces in the row").fill(str(spaces))
    press(page, "Add row")


def exported(page):
    """The spaces as they are drawn now, by id."""
    layout = json.loads(download(page, lambda: press(page, "Export")))
    return {space["id"]: space["points"] for space in layout["spaces"]}


def import_file(page, text):
    file = {"name": "spaces", "mimeType": "text/plain", "buffer": text.encode()}
    page.locator("input[type=file]:not([accept])").set_input_files(file)
