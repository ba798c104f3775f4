"""PKLot as published: `<camera>/<weather>/<day>/<time>.jpg`, each beside its XML."""

from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from parkstill_core.errors import InputError
from parkstill_core.layouts.formats.pklot import FRAME_WH, outline_of
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.footage import file_shot
from parkstill_core.text.console import warn
from parkstill_learning.datasets.camera import LabelledCamera, layout_of, true_frame
from parkstill_learning.labels.frames import LabelledFrame


def read_pklot(root: Path) -> list[LabelledCamera]:
    frames: dict[str, list[LabelledFrame]] = defaultdict(list)
    layouts: dict[str, Layout] = {}  # Thousands of files repeat a few layouts.
    for path in sorted(root.rglob("*.xml"), key=lambda path: path.name):
        picture = path.with_suffix(".jpg")
        if not picture.is_file():
            continue
        try:
            parking = ElementTree.parse(path).getroot()
            spaces = {space.attrib["id"]: space for space in parking.findall("space")}
            outlines = {name: outline_of(space) for name, space in spaces.items()}
            if repr(outlines) not in layouts:
                layouts[repr(outlines)] = layout_of(FRAME_WH, outlines, path)
        except (ElementTree.ParseError, InputError, KeyError) as error:
            warn(f"skipped {path}: not a PKLot annotation ({error})")
            continue
        truth = {
            name: space.get("occupied") == "1"
            for name, space in spaces.items()
            if space.get("occupied") in ("0", "1")
        }
        frames[parking.get("id", "camera").lower()].append(
            true_frame(file_shot(picture), layouts[repr(outlines)], truth)
        )
    return [LabelledCamera(f"pklot/{name}", own) for name, own in sorted(frames.items())]
