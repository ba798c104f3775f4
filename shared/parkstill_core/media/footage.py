"""Recorded frames: an image, a folder of images or a video file."""

import math
import os
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from parkstill_core.errors import AmbiguousDateError, ImageError, InputError
from parkstill_core.media.images import MAX_IMAGE_BYTES, SUFFIXES, Pixels, decode_image, encode_jpeg
from parkstill_core.text.date_orders import ORDERS
from parkstill_core.text.times import shared_orders, time_in_name

if TYPE_CHECKING:
    import av


@dataclass(frozen=True)
class Shot:
    """One frame, decoded only when asked, so that a bad one fails alone."""

    name: str
    captured_at: datetime
    """Naive where it is the camera's local time."""
    content: Path | bytes | Pixels
    is_undated: bool = False
    """Timed by when its file was last written, since its name does not say."""

    def pixels(self) -> Pixels:
        return self.content if isinstance(self.content, np.ndarray) else decode_image(self.data())

    def data(self) -> bytes:
        """The frame as an image file's bytes."""
        if isinstance(self.content, np.ndarray):
            return encode_jpeg(self.content)
        if isinstance(self.content, bytes):
            return self.content
        try:
            with self.content.open("rb") as file:
                # One byte past the limit is enough for the decoder to refuse it.
                return file.read(min(self.content.stat().st_size, MAX_IMAGE_BYTES + 1))
        except OSError as error:
            raise ImageError(f"cannot read the file: {error.strerror}") from error


def read_footage(path: Path, video_interval: float = 0, need_times: bool = True) -> Iterator[Shot]:
    """The frames in the order of capture. A video's are named `<file>#<index>`.

    Of a video, only the first frame in every `video_interval` seconds is given. With
    `need_times`, a name whose date has several readings is refused. Without, a folder whose
    names do not all give a time is in the order of its names.
    """
    if path.is_dir():
        shots = folder_shots(path, need_times)
        if not shots:
            raise InputError(f"{path} holds no JPEG, PNG, WebP or BMP images")
        return iter(shots)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    shot = file_shot(path, need_time=need_times)
    return iter([shot]) if is_image(path) else _video_shots(path, shot, video_interval)


def folder_shots(folder: Path, need_times: bool = True) -> list[Shot]:
    """The images in a folder and the folders below it, oldest first."""
    paths = [Path(entry.path) for entry in image_files(folder)]
    orders = shared_orders(path.stem for path in paths)
    shots = [file_shot(path, orders, need_times) for path in paths]
    # Copying shuffles the times at which numbered frames were written.
    by_name = not need_times and any(shot.is_undated for shot in shots)
    return sorted(shots, key=_name_order if by_name else capture_order)


def image_files(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    """Walks a folder for images, leaving out what is hidden or cannot be read."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith("."):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from image_files(entry.path)
            elif is_image(entry) and entry.is_file():
                yield entry


def capture_order(shot: Shot) -> tuple[float, str]:
    return shot.captured_at.timestamp(), shot.name


def file_shot(path: Path, orders: Set[str] = ORDERS, need_time: bool = False) -> Shot:
    """A file as a frame, timed by its name or else by when it was last written."""
    written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    try:
        named = time_in_name(path.stem, orders, written)
    except AmbiguousDateError:
        if need_time:
            raise
        named = None
    return Shot(path.name, named or written, path, is_undated=named is None)


def is_image(file: Path | os.DirEntry[str]) -> bool:
    return file.name.lower().endswith(SUFFIXES)


def upright_pixels(frame: av.VideoFrame) -> Pixels:
    pixels = np.asarray(frame.reformat(format="rgb24", threads=1).to_ndarray(), np.uint8)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))


def _name_order(shot: Shot) -> str:
    """A sort key that puts frame9 before frame10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(shot.content))


def _video_shots(path: Path, file: Shot, interval: float) -> Iterator[Shot]:
    import av  # Slow to import, and most cameras give images.

    start = file.captured_at
    first = last_step = None
    try:
        with av.open(path) as container:
            if not container.streams.video:
                raise InputError(f"{path} holds no video")
            if file.is_undated:  # A file is last written when its video ends.
                start -= timedelta(seconds=(container.duration or 0) / av.time_base)
            # A bare H.264 file, as a Raspberry Pi camera writes, has no times of its own.
            rate = container.streams.video[0].guessed_rate or 25
            for index, frame in enumerate(container.decode(video=0)):
                seconds = float(index / rate) if frame.time is None else frame.time
                # A recorder's clip carries on the count of the stream that it was cut from.
                first = seconds if first is None else first
                seconds -= first
                step = math.floor(seconds / interval + 1e-6) if interval else index
                if step != last_step:
                    last_step = step
                    moment = start + timedelta(seconds=seconds)
                    yield Shot(f"{path.name}#{index}", moment, upright_pixels(frame))
    except av.FFmpegError as error:
        raise InputError(f"{path} is not a readable image or video: {error.strerror}") from error
