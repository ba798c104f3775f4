"""CVAT's own XML, for images or for a video."""

from xml.etree.ElementTree import Element

from parkstill_core.errors import LayoutError
from parkstill_core.layouts.formats.classes import space_classes
from parkstill_core.layouts.formats.drawing import Drawing, Outline, left_out, named, turned_box
from parkstill_core.layouts.formats.pictures import choose_picture
from parkstill_core.layouts.formats.shapes import FourNumbers, name_of, shape_of

_OUTLINES = ("polygon", "box")


def read_cvat_xml(root: Element, image_name: str | None) -> Drawing:
    if tracks := [track for track in root.findall("track") if len(track)]:
        # A space stays where it is, so a track's first shape stands for it.
        shapes = [(track.get("label", ""), track[0]) for track in tracks]
        sides = [root.findtext(f"meta//original_size/{side}") for side in ("width", "height")]
    else:
        images = [image for image in root.findall("image") if len(image)]
        image = images[choose_picture([each.get("name", "") for each in images], image_name)]
        shapes = [(shape.get("label", ""), shape) for shape in image if shape.tag != "tag"]
        sides = [image.get("width"), image.get("height")]
    drawn = [(label, shape) for label, shape in shapes if shape.tag in _OUTLINES]
    kept, notes = space_classes([label for label, _ in drawn])
    others = (shape.tag for _, shape in shapes if shape.tag not in _OUTLINES)
    notes += left_out("drawn as neither a polygon nor a box", others)
    spaces = [shape for label, shape in drawn if label in kept]
    names = [
        name_of({each.get("name", ""): each.text for each in shape.findall("attribute")})
        for shape in spaces
    ]
    width, height = (
        int(side) if side and side.isdecimal() and len(side) < 9 else 0 for side in sides
    )
    size = (width, height) if width and height else None
    return Drawing(named(names, [_outline(shape) for shape in spaces]), size, notes=notes)


def _outline(shape: Element) -> Outline:
    try:
        if shape.tag == "box":
            left, top, right, bottom = (
                float(shape.attrib[k]) for k in ("xtl", "ytl", "xbr", "ybr")
            )
            turn = float(shape.get("rotation", 0))
            return turned_box(
                (left + right) / 2, (top + bottom) / 2, right - left, bottom - top, turn
            )
        outline = shape_of(shape.attrib["points"])
    except KeyError, ValueError:
        outline = None
    if not outline or isinstance(outline, FourNumbers):
        raise LayoutError(f"a {shape.tag} has no readable corners: {str(shape.attrib)[:120]}")
    return outline
