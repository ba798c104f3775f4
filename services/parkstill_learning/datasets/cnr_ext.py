"""CNRPark-EXT as published: the full frames with their slot tables, and the patches' labels.

The frames are `FULL_IMAGE_1000x750/<weather>/<day>/camera<n>/<day>_<hhmm>.jpg`, the slot tables
`camera<n>.csv`, and the labels `LABELS/camera<n>.txt` or `LABELS/all.txt`.
"""

import re
from collections import defaultdict
from pathlib import Path

from parkstill_core.errors import InputError, TableError
from parkstill_core.layouts.formats.cnrpark import SENSOR_WH, read_slot_table
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.footage import file_shot
from parkstill_learning.datasets.camera import LabelledCamera, layout_of, true_frame

_LABEL = re.compile(r"_(\d{4}-\d\d-\d\d)_(\d\d)\.(\d\d)_C0*(\d+)_(\d+)\.jpg\s+([01])")


def read_cnr_ext(root: Path) -> list[LabelledCamera]:
    tables = {path.stem: path for path in sorted(root.rglob("camera[0-9].csv"))}
    if not tables:
        return []
    truth: dict[tuple[str, str], dict[str, bool]] = defaultdict(dict)
    for path in root.rglob("LABELS/*.txt"):
        for day, hour, minute, camera, slot, busy in _LABEL.findall(path.read_text("latin-1")):
            truth[f"camera{camera}", f"{day}_{hour}{minute}"][slot] = busy == "1"
    if not truth:
        raise InputError(
            f"{root} has CNRPark-EXT's slot tables but no labels: unpack LABELS from "
            "CNR-EXT-Patches-150x150.zip there too"
        )
    pictures = [path for path in root.rglob("*.jpg") if (path.parent.name, path.stem) in truth]
    cameras = []
    for name, table in tables.items():
        layout = _read_slots(table)
        frames = [
            true_frame(file_shot(path), layout, truth[name, path.stem])
            for path in sorted(pictures, key=lambda path: path.name)
            if path.parent.name == name
        ]
        cameras.append(LabelledCamera(f"cnr-ext/{name}", frames))
    return cameras


def _read_slots(table: Path) -> Layout:
    try:
        outlines = dict(read_slot_table(table.read_bytes()).outlines)
    except TableError as error:
        raise TableError(f"{table}: {error}") from error
    return layout_of(SENSOR_WH, outlines, table)
