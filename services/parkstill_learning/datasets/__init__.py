"""Labelled data sets, in any of the formats that parking data is published in."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from parkstill_core.errors import InputError
from parkstill_learning.datasets.camera import LabelledCamera
from parkstill_learning.datasets.camera_folder import TRUTH, read_camera_folders
from parkstill_learning.datasets.cnr_ext import read_cnr_ext
from parkstill_learning.datasets.coco import read_coco, read_coco_files
from parkstill_learning.datasets.pklot import read_pklot

__all__ = ["LabelledCamera", "read_datasets"]

_READERS = (read_camera_folders, read_coco_files, read_pklot, read_cnr_ext)


def read_datasets(paths: Iterable[Path]) -> list[LabelledCamera]:
    """Every camera with labels in or below the folders. A path may also be a labels file."""
    return [camera for path in paths for camera in _read_dataset(path)]


def _read_dataset(path: Path) -> list[LabelledCamera]:
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.name.lower() == TRUTH:
        path = path.parent
    found = [read_coco(path)] if path.is_file() else [c for read in _READERS for c in read(path)]
    labelled = [
        LabelledCamera(camera.name, frames)
        for camera in found
        if (frames := [frame for frame in camera.frames if not np.isnan(frame.occupied).all()])
    ]
    if not labelled:
        raise InputError(
            f"{path} holds no labelled frames: expected a folder with layout.json and truth.csv, "
            "COCO annotations, or PKLot or CNRPark-EXT as published"
        )
    return labelled
