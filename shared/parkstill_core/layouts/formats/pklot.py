"""PKLot's XML: a contour or a rotated rectangle for each space."""

from xml.etree import ElementTree

from parkstill_core.errors import LayoutError
from parkstill_core.layouts.formats.drawing import Drawing, Outline, turned_box

FRAME_WH = (1280, 720)
_OWN_CAMERAS = ("pucpr", "ufpr04", "ufpr05")


def read_pklot_xml(parking: ElementTree.Element) -> Drawing:
    outlines = [(space.get("id", ""), outline_of(space)) for space in parking.findall("space")]
    is_own = parking.get("id", "").lower() in _OWN_CAMERAS
    return Drawing(outlines, usual_wh=FRAME_WH if is_own else None)


def outline_of(space: ElementTree.Element) -> Outline:
    """The contour, whatever its points' tags are called, or else the rotated rectangle."""
    try:
        points = [point.attrib for point in space.findall("contour/*")]
        if len(points) >= 3:
            return [(float(point["x"]), float(point["y"])) for point in points]
        box = {k: v for part in space.findall("rotatedRect/*") for k, v in part.attrib.items()}
        return turned_box(*(float(box[name]) for name in "xywhd"))
    except (KeyError, ValueError) as error:
        raise LayoutError(
            f"space {space.get('id', '')[:64]!r} has no readable contour or rotatedRect"
        ) from error
