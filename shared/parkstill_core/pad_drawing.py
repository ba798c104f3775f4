"""Writing frames with the pad's box drawn on, as pictures or as a video."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from parkstill_core.annotation import VIDEO_SUFFIXES, _video, save_picture
from parkstill_core.errors import InputError
from parkstill_core.footage import Shot, is_image
from parkstill_core.images import Pixels
from parkstill_core.pad_search import Box

_COLOUR = (230, 80, 20)

DrawPad = Callable[[Shot, Pixels, Box | None], None]


def draw_pad(frame: Pixels, box: Box | None) -> Pixels:
    picture = frame.copy()
    thickness = max(2, round(frame.shape[1] / 400))
    if box is None:
        corner, font = (4 * thickness, 14 * thickness), cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(picture, "no pad", corner, font, 0.4 * thickness, _COLOUR, thickness)
    else:
        left, top, right, bottom = map(round, box)
        cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), _COLOUR, thickness)
    return picture


@contextmanager
def drawing_pads(out: Path, footage: Path | None) -> Iterator[DrawPad]:
    """`out` is a video or a picture by its suffix, else a folder. A camera's `footage` is None."""
    if footage and out.resolve().is_relative_to(footage.resolve()):
        raise InputError(f"{out} is among the frames: write elsewhere")
    if out.suffix.lower() in VIDEO_SUFFIXES:
        with _video(out, keep_pace=footage is None or footage.is_file()) as write:
            yield lambda shot, frame, box: write(shot, draw_pad(frame, box))
        return

    def save(shot: Shot, frame: Pixels, box: Box | None) -> None:
        name = shot.name
        # Flights in folders of their own repeat each other's names.
        if footage and footage.is_dir() and isinstance(shot.content, Path):
            name = str(shot.content.relative_to(footage))
        save_picture(out if is_image(out) else out / f"{name}.pad.jpg", draw_pad(frame, box))

    if is_image(out) and not (footage and is_image(footage)):
        raise InputError(f"{out} is one picture, and there are many frames: name a folder or .mp4")
    yield save
