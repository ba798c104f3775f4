"""Parkstill's own format: a folder of images with `layout.json` and `truth.csv`."""

from collections import defaultdict
from pathlib import Path, PureWindowsPath

from parkstill_core.console import warn
from parkstill_core.errors import TableError
from parkstill_core.footage import folder_shots
from parkstill_core.layout import Layout, read_layout
from parkstill_core.status import Status
from parkstill_core.tables import read_table, without_decimals
from parkstill_learning.datasets.camera import Camera, camera_name, true_frame


def read_camera_folders(root: Path) -> list[Camera]:
    return [_read_camera(table) for table in sorted(root.rglob("truth.csv")) if _has_layout(table)]


def _has_layout(table: Path) -> bool:
    return table.with_name("layout.json").is_file()


def _read_camera(table: Path) -> Camera:
    layout = read_layout(table.with_name("layout.json"))
    try:
        truth = _read_truth(table, layout)
    except TableError as error:
        raise TableError(f"{table}: {error}") from error
    shots = [shot for shot in folder_shots(table.parent) if shot.name in truth]
    if missing := sorted(truth.keys() - {shot.name for shot in shots}):
        warn(f"{table}: skipped {len(missing)} frames that have no image, such as {missing[0]}")
    frames = [true_frame(shot, layout, truth[shot.name]) for shot in shots]
    return Camera(camera_name(table.parent), frames)


def _read_truth(table: Path, layout: Layout) -> dict[str, dict[str, bool]]:
    """Whether each space is occupied, by frame name and then space id."""
    truth: dict[str, dict[str, bool]] = defaultdict(dict)
    spaces, statuses = set(layout.space_ids), {*Status, ""}
    names: dict[str, str] = {}
    for line, (frame, space, status) in read_table(
        table.read_bytes(), ("frame", "space_id", "status")
    ):
        status = status.lower()
        if space not in spaces and (space := without_decimals(space)) not in spaces:
            raise TableError(f"line {line}: space {space[:64]!r} is not in the layout")
        if status not in statuses:
            raise TableError(f"line {line}: {status[:40]!r} is not occupied, empty or unknown")
        if status in (Status.UNKNOWN, ""):
            continue
        if frame not in names:
            names[frame] = PureWindowsPath(frame).name  # Splits on either kind of slash.
        occupied = status == Status.OCCUPIED
        if truth[names[frame]].setdefault(space, occupied) != occupied:
            raise TableError(f"line {line}: space {space!r} has two statuses in {frame}")
    return truth
