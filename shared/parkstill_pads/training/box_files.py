"""Matches the images in a folder with their boxes, in whichever format they were saved."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from parkstill_core.errors import InputError
from parkstill_core.media.footage import file_shot, image_files, read_footage
from parkstill_core.media.images import size_of
from parkstill_core.text.console import warn
from parkstill_pads.search import Box
from parkstill_pads.training import box_formats
from parkstill_pads.training.box_formats import Marks
from parkstill_pads.training.labels import Label

_ONE_FRAME = {".txt": box_formats.read_yolo, ".xml": box_formats.read_voc}
# Where YOLO's and VOC's own layouts keep the boxes of a folder of images.
_BOX_FOLDERS = {"images": ("labels", "annotations"), "JPEGImages": ("Annotations", "labels")}


def read_labels(folders: Iterable[Path], kind: str | None = None) -> list[Label]:
    """Reads the label of every image below `folders` that a box file names.

    `kind` picks one of several classes.

    A frame that cannot be used is named and skipped. A box file that cannot be read is an error.
    """
    found = {image: marks for folder in folders for image, marks in _marks_below(folder).items()}
    kinds = {mark.kind for marks in found.values() for mark in marks.marks} - {""}
    if kinds and (kind not in kinds if kind else len(kinds) > 1):
        raise InputError(f"choose the pad's class with --class: {', '.join(sorted(kinds))}")
    labels = []
    for image, marks in found.items():
        try:
            labels.append(_label(image, marks, kind))
        except InputError as error:
            warn(f"skipped {image.name}: {error}")
    if not labels:
        raise InputError("none of the boxed frames can be used")
    return labels


def read_unboxed(footage: Iterable[Path], video_interval: float = 0) -> Iterator[Label]:
    """Reads images, folders and videos as frames with no box. A wrong path is refused at once."""
    sources = [(path, read_footage(path, video_interval, need_times=False)) for path in footage]
    return (
        Label(
            shot, str((shot.content.parent if isinstance(shot.content, Path) else path).resolve())
        )
        for path, shots in sources
        for shot in shots
        if not shot.is_damaged
    )


def keep_unboxed(footage: Iterable[Path]) -> list[Label]:
    """Reads frames with no box into a list.

    Of a video it keeps a frame a second, as JPEG: its pixels would not fit in memory.
    """
    return [
        label
        if isinstance(label.shot.content, Path)
        else replace(label, shot=replace(label.shot, content=label.shot.data()))
        for label in read_unboxed(footage, video_interval=1)
    ]


def _marks_below(folder: Path) -> dict[Path, Marks]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder: name the one that holds the images and boxes")
    folder = folder.resolve()
    images = sorted(Path(entry.path) for entry in image_files(folder))
    found = {}
    namesakes: dict[str, set[Path]] = defaultdict(set)
    for image in images:
        namesakes[image.name].add(image)
        if path := next(filter(Path.is_file, _own_files(image)), None):
            found[image] = _read(_ONE_FRAME[path.suffix], path)
    for path in sorted(folder.rglob("[!.]*")):
        if path.name == "truth.csv":
            found |= _matched(_read(box_formats.read_truth, path), path, namesakes)
        elif box_formats.is_coco(path):
            found |= _matched(_read(box_formats.read_coco, path), path, namesakes)
    if not found:
        raise InputError(f"{folder} holds no images with YOLO, COCO, VOC or truth.csv boxes")
    if unboxed := len(images) - len(found):
        warn(f"left out {unboxed} of the {len(images)} images in {folder}: no box file names them")
    return dict(sorted(found.items()))


def _own_files(image: Path) -> Iterator[Path]:
    places = [image]
    for at, part in enumerate(image.parts):
        for twin in _BOX_FOLDERS.get(part, ()):
            places.append(Path(*image.parts[:at], twin, *image.parts[at + 1 :]))
    return (place.with_suffix(suffix) for place in places for suffix in _ONE_FRAME)


def _read[T](reader: Callable[[bytes], T], path: Path) -> T:
    try:
        return reader(path.read_bytes())
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _matched(
    named: dict[str, Marks], path: Path, namesakes: dict[str, set[Path]]
) -> dict[Path, Marks]:
    """Matches the names in a box file with images.

    A name is a path from the box file or, as tools save paths of their own, any one image's.
    """
    matched = {}
    for name, marks in named.items():
        beside = Path(os.path.normpath(path.parent / name.replace("\\", "/")))
        candidates = namesakes[beside.name]
        if beside in candidates:
            matched[beside] = marks
        elif len(candidates) == 1 and path.suffix != ".csv":
            matched[min(candidates)] = marks
        else:
            warn(f"skipped {name}: {path} lists it, but no image is there")
    return matched


def _label(image: Path, marks: Marks, kind: str | None) -> Label:
    shot, flight = file_shot(image), str(image.parent)
    size_wh = size_of(shot.pixels())
    pads = [mark for mark in marks.marks if not kind or mark.kind in (kind, "")]
    if not pads:
        return Label(shot, flight)
    if len(pads) > 1:
        raise InputError(f"it has {len(pads)} boxes, and a frame may show one pad")
    (pad,) = pads
    scale = np.divide(size_wh, marks.size_wh or size_wh)
    box = Box(*(np.tile(scale, 2) * pad.box).tolist()).within(Box(0, 0, *size_wh))
    if min(box.size_wh) < 2:
        raise InputError("its box is empty, or lies outside the frame")
    return Label(shot, flight, box, None if pad.outline is None else pad.outline * scale)
