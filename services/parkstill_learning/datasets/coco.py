"""COCO annotations, as ACPDS and Roboflow give them: a polygon or a box for each space."""

from collections import defaultdict
from pathlib import Path

from pydantic import ValidationError

from parkstill_core.errors import InputError, first_problem
from parkstill_core.layouts.formats.coco import Annotation, Coco
from parkstill_core.media.footage import file_shot
from parkstill_core.text.console import warn
from parkstill_learning.datasets.camera import LabelledCamera, camera_name, layout_of, true_frame
from parkstill_learning.datasets.pictures import find_pictures
from parkstill_learning.datasets.words import EMPTY_WORDS, OCCUPIED_WORDS


def read_coco_files(root: Path) -> list[LabelledCamera]:
    paths = {*root.rglob("*annotations*.json"), *root.rglob("annotations/instances*.json")}
    return [read_coco(path) for path in sorted(paths)]


def read_coco(path: Path) -> LabelledCamera:
    """Reads a COCO file's frames in its own order, since their names need not hold a time."""
    try:
        coco = Coco.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise InputError(f"{path} is not a COCO file: {first_problem(error)}") from error
    occupied = {
        category.id: not EMPTY_WORDS.search(category.name)  # "Unoccupied" holds "occupied".
        for category in coco.categories
        if EMPTY_WORDS.search(category.name) or OCCUPIED_WORDS.search(category.name)
    }
    if not occupied:
        warn(f"skipped {path}: it has no category named like 'empty' or 'occupied'")
    # CVAT puts `annotations` beside `images`.
    folder = path.absolute().parent
    folder = folder.parent if folder.name == "annotations" else folder
    moved = (each.file_name for each in coco.images if not (folder / each.file_name).is_file())
    pictures = find_pictures(folder, moved)
    spaces: dict[int, dict[str, Annotation]] = defaultdict(dict)
    for annotation in coco.annotations:
        if annotation.category_id in occupied:
            spaces[annotation.image_id][str(annotation.id)] = annotation
    frames = []
    for image in coco.images:
        if not (own := spaces[image.id]):
            continue
        picture = pictures.get(image.file_name, folder / image.file_name)
        outlines = {space: annotation.outline for space, annotation in own.items()}
        truth = {space: occupied[annotation.category_id] for space, annotation in own.items()}
        try:
            layout = layout_of((image.width, image.height), outlines, picture)
            frames.append(true_frame(file_shot(picture), layout, truth))
        except (InputError, OSError) as error:
            warn(f"skipped {error}")
    return LabelledCamera(camera_name(folder), frames)
