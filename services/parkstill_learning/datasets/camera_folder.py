"""Parkstill's own format: a folder of images with `layout.json` and `truth.csv`."""

from collections import defaultdict
from pathlib import Path

from parkstill_core.errors import TableError
from parkstill_core.layouts.files import read_layout
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.footage import describe_times, folder_shots
from parkstill_core.text.console import warn
from parkstill_core.text.tables import read_table, without_decimals
from parkstill_core.wire.status import Status
from parkstill_learning.datasets.camera import LabelledCamera, camera_name, true_frame
from parkstill_learning.datasets.pictures import find_pictures
from parkstill_learning.datasets.words import EMPTY_WORDS, OCCUPIED_WORDS

TRUTH, _LAYOUT = "truth.csv", "layout.json"


def read_camera_folders(root: Path) -> list[LabelledCamera]:
    folders: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path in root.rglob("[TtLl]*"):
        if path.name.lower() in (TRUTH, _LAYOUT):
            folders[path.parent][path.name.lower()] = path
    cameras = []
    for folder, files in sorted(folders.items()):
        if _LAYOUT not in files:
            warn(f"skipped {files[TRUTH]}: save its layout, in any format, as {folder / _LAYOUT}")
        elif TRUTH not in files:
            warn(f"skipped {files[_LAYOUT]}: there is no {TRUTH} beside it")
        else:
            cameras.append(_read_camera(files[TRUTH], read_layout(files[_LAYOUT], folder)))
    return cameras


def _read_camera(table: Path, layout: Layout) -> LabelledCamera:
    try:
        truth = _read_truth(table, layout)
    except TableError as error:
        raise TableError(f"{table}: {error}") from error
    shots = folder_shots(table.parent)
    if note := describe_times(shots):
        warn(f"{table.parent}: {note}")
    frames = [
        true_frame(shot, layout, truth[shot.content])
        for shot in shots
        if isinstance(shot.content, Path) and shot.content in truth
    ]
    return LabelledCamera(camera_name(table.parent), frames)


def _read_truth(table: Path, layout: Layout) -> dict[Path, dict[str, bool]]:
    """Whether each space is occupied, by picture and then space id."""
    rows = list(read_table(table.read_bytes(), ("frame", "space_id", "status")))
    names = {frame for _, (frame, _, _) in rows}
    pictures = find_pictures(table.parent, names)
    truth: dict[Path, dict[str, bool]] = defaultdict(dict)
    spaces = set(layout.space_ids)
    for line, (frame, space, status) in rows:
        if space not in spaces and (space := without_decimals(space)) not in spaces:
            raise TableError(f"line {line}: space {space[:64]!r} is not in the layout")
        if status.lower() in (Status.UNKNOWN, ""):
            continue
        occupied = bool(OCCUPIED_WORDS.fullmatch(status))
        if not occupied and not EMPTY_WORDS.fullmatch(status):
            raise TableError(f"line {line}: {status[:40]!r} is not occupied, empty or unknown")
        if frame in pictures and truth[pictures[frame]].setdefault(space, occupied) != occupied:
            raise TableError(f"line {line}: space {space!r} has two statuses in {frame}")
    if missing := sorted(names - pictures.keys()):
        warn(
            f"{table}: skipped {len(missing)} frames that have no JPEG, PNG, WebP or BMP image, "
            f"such as {missing[0]}"
        )
    return truth
