"""Decoding footage for a command, a few frames ahead and with a progress bar."""

from collections.abc import Iterator
from pathlib import Path

from parkstill_core.errors import DamagedPictureError, InputError
from parkstill_core.media.footage import Shot, read_footage
from parkstill_core.media.images import Pixels
from parkstill_core.media.prefetch import prefetch
from parkstill_core.text.console import track, warn


def readable_frames(
    footage: Path, description: str, need_times: bool = True, keep_damaged: bool = False
) -> Iterator[tuple[Shot, Pixels]]:
    """The frames that decode. A bad one is named and skipped, unless there is no other.

    Each stretch of damage in a video is named once. With `keep_damaged` its frames are given too.
    """
    any_read = was_damaged = False
    shots = track(read_footage(footage, need_times=need_times), description)
    for shot, decoding in prefetch(Shot.pixels, shots):
        try:
            frame = decoding.result()
        except DamagedPictureError as error:
            if not was_damaged:
                warn(f"{shot.name} and on to the next whole keyframe: {error}")
            if not keep_damaged:
                was_damaged = True
                continue
            frame = shot.shown()
        except InputError as error:
            if not footage.is_dir():
                raise InputError(f"{shot.name}: {error}") from error
            warn(f"skipped {shot.name}: {error}")
            continue
        any_read, was_damaged = True, shot.is_damaged
        yield shot, frame
    if not any_read:
        raise InputError(f"{footage} holds no readable frame")
