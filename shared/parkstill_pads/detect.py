"""Finds the pad in each frame and prints a CSV of boxes, for `parkstill-edge pad detect`."""

from collections.abc import Iterable, Iterator

from parkstill_core.errors import ParkstillError
from parkstill_core.media.annotation import Write
from parkstill_core.media.images import size_of
from parkstill_core.media.prefetch import prefetch
from parkstill_core.text.console import print_rows, warn
from parkstill_core.text.tables import as_text
from parkstill_pads.angles import FieldOfView
from parkstill_pads.detector import PadDetector
from parkstill_pads.drawing import draw_pad
from parkstill_pads.frames import TimedFrame
from parkstill_pads.mavlink import LandingTargetLink
from parkstill_pads.search import Box, Pad

_STALE = "it is older than --max-age, and nothing is sent until a frame is fresh"


def find_pads(
    frames: Iterable[TimedFrame], detector: PadDetector, at_once: bool
) -> Iterator[tuple[TimedFrame, Pad | None]]:
    """Yields each frame with its pad, or with None.

    `at_once` works on one frame at a time, so that no answer waits for a later frame.
    """
    if at_once:
        return ((frame, detector.detect(frame.pixels)) for frame in frames)
    started = prefetch(lambda frame: detector.detect(frame.pixels), frames)
    return ((frame, detecting.result()) for frame, detecting in started)


def print_pads(
    found: Iterable[tuple[TimedFrame, Pad | None]],
    view: FieldOfView | None = None,
    link: LandingTargetLink | None = None,
    write: Write | None = None,
    pad_size: float | None = None,
) -> None:
    """Prints a CSV row for each frame.

    With a `view`, the rows also give the pad's angles, and `link` is sent them. With a `pad_size`
    they give its distance too. Ending with the link's port still dead is an error.
    """
    columns = ["frame", *Box._fields, "confidence", *(["angle_x", "angle_y"] if view else [])]
    columns += ["distance"] if pad_size else []
    trouble = None
    for index, (frame, pad) in enumerate(found):
        row = [as_text(frame.shot.name)]
        if pad:
            row += [*(f"{edge:.1f}" for edge in pad.box), f"{pad.confidence:.4f}"]
        if pad and view:
            offset = view.offset_of(pad.box, size_of(frame.pixels), pad_size)
            row += [f"{offset.x:.5f}", f"{offset.y:.5f}"]
            row += [f"{offset.distance:.3f}"] if offset.distance else []
            if link is None or link.send(offset, frame.taken_at):
                trouble = None
            elif trouble != (link.fault or _STALE):
                trouble = link.fault or _STALE
                warn(f"{frame.shot.name} was not sent: {trouble}")
        if index == 0:
            print_rows([columns])
        print_rows([row + [""] * (len(columns) - len(row))])
        if write:
            write(frame.shot, draw_pad(frame.pixels, pad.box if pad else None))
    if link and link.fault:
        raise ParkstillError(link.fault)
