"""Writes labelled frames as a COCO folder, for `pad train` to read."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from parkstill_core.files import write_whole
from parkstill_core.layouts.formats.coco import Annotation, Category, Coco, Image
from parkstill_core.media.images import Pixels, size_of
from parkstill_pads.training.labels import Label


def write_label_folder(labelled: Iterable[tuple[Label, Pixels]], out: Path) -> Coco:
    """Writes a folder for each flight, and annotations.json. A repeated picture is kept once."""
    coco = Coco(images=[], annotations=[], categories=[Category(id=1, name="pad")])
    folders: dict[str, str] = {}
    seen = set()
    for label, frame in labelled:
        data = label.shot.data()
        if (digest := hashlib.sha256(data).digest()) in seen:
            continue
        seen.add(digest)
        folder = folders.setdefault(label.flight, f"{len(folders) + 1}-{Path(label.flight).name}")
        name = label.shot.name + ("" if isinstance(label.shot.content, Path) else ".jpg")
        write_whole(out / folder / name, data)
        number, (width, height) = len(seen), size_of(frame)
        coco.images.append(
            Image(id=number, file_name=f"{folder}/{name}", width=width, height=height)
        )
        if label.box and label.outline is not None:
            annotation = Annotation(
                id=number,
                image_id=number,
                category_id=1,
                bbox=(label.box.x_min, label.box.y_min, *label.box.size_wh),
                area=round(cv2.contourArea(label.outline.astype(np.float32)), 1),
                segmentation=[label.outline.round(2).ravel().tolist()],
            )
            coco.annotations.append(annotation)
    write_whole(out / "annotations.json", coco.model_dump_json().encode())
    return coco
