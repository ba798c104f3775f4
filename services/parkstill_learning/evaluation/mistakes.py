"""A contact sheet of the crops that a model got most confidently wrong."""

import heapq
import io
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageDraw

from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.inference.cropping import Cropper
from parkstill_core.media.images import decode_image
from parkstill_core.overlay import COLOURS
from parkstill_core.wire.status import Probabilities, Status
from parkstill_learning.labels.frames import LabelledFrame

_SHOWN, _COLUMNS = 48, 8
_VIEW = CropRule(size=160, margin=0.25)
_CAPTION_HEIGHT, _GAP = 42, 6


@dataclass(frozen=True, order=True)
class _Mistake:
    confidence: float
    camera: str = field(compare=False)
    frame: LabelledFrame = field(compare=False)
    space: int = field(compare=False)


class Mistakes:
    """Collects each space's worst mistake alone, or one parked car would fill the sheet."""

    def __init__(self) -> None:
        self._worst: dict[tuple[str, str], _Mistake] = {}

    def add(self, camera: str, frame: LabelledFrame, occupied: Probabilities) -> None:
        errors = np.abs(occupied - frame.occupied)
        for space in np.flatnonzero(errors > 0.5).tolist():
            mistake = _Mistake(float(errors[space]), camera, frame, space)
            key = camera, frame.layout.space_ids[space]
            self._worst[key] = max(mistake, self._worst.get(key, mistake))

    def sheet(self) -> bytes | None:
        """Draws the mistakes as a PNG, or gives None if there was none."""
        shown = heapq.nlargest(_SHOWN, self._worst.values())
        if not shown:
            return None
        width, height = _VIEW.size + _GAP, _VIEW.size + _CAPTION_HEIGHT + _GAP
        rows = -(-len(shown) // _COLUMNS)
        sheet = Image.new("RGB", (width * min(len(shown), _COLUMNS), height * rows), "white")
        for index, mistake in enumerate(shown):
            sheet.paste(_tile(mistake), (width * (index % _COLUMNS), height * (index // _COLUMNS)))
        file = io.BytesIO()
        sheet.save(file, "PNG")
        return file.getvalue()


def _tile(mistake: _Mistake) -> Image.Image:
    frame, size = mistake.frame, _VIEW.size
    space = frame.layout.spaces[mistake.space]
    crop = Cropper(frame.layout, _VIEW).crop(decode_image(frame.read()))[mistake.space]
    tile = Image.new("RGB", (size, size + _CAPTION_HEIGHT), "white")
    tile.paste(Image.fromarray(crop))
    corner, *edges = _VIEW.window(space.polygon)
    outline = (space.polygon - corner) @ np.linalg.inv(np.array(edges)) * size
    said = Status.EMPTY if frame.occupied[mistake.space] else Status.OCCUPIED
    draw = ImageDraw.Draw(tile)
    draw.polygon(outline.ravel().tolist(), outline=COLOURS[said])
    caption = f"said {said}, {mistake.confidence:.0%}\n{mistake.camera}, {space.id}\n{frame.name}"
    draw.text((2, size + 1), caption, "black", spacing=3)
    return tile
