"""Recorded frames: an image, a folder of images or a video file."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

import numpy as np

from parkstill_core.errors import AmbiguousDateError, DamagedPictureError, ImageError, InputError
from parkstill_core.media.exif import exif_time
from parkstill_core.media.images import MAX_IMAGE_BYTES, SUFFIXES, Pixels, decode_image, encode_jpeg
from parkstill_core.text.date_orders import ORDERS
from parkstill_core.text.times import shared_orders, time_in_name

_DATED_BY = {
    "exif": "their EXIF times",
    "file": "when their files were written, which copying changes",
}


@dataclass(frozen=True)
class Shot:
    """One frame, decoded only when asked, so that a bad one fails alone."""

    name: str
    captured_at: datetime
    """Naive where it is the camera's local time."""
    content: Path | bytes | Pixels
    timed_by: Literal["name", "exif", "file"] = "name"
    """Where its time came from: its name, its EXIF tags, or when its file was last written."""
    is_damaged: bool = False
    """A video's frame that lost data. It can be shown, but not judged."""

    def pixels(self) -> Pixels:
        if self.is_damaged:
            raise DamagedPictureError
        return self.shown()

    def shown(self) -> Pixels:
        """The pixels as a player would show them, with any damage."""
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
    by_name = not need_times and any(shot.timed_by != "name" for shot in shots)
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
    """A file as a frame, timed by its name, else its EXIF tags, else when it was written."""
    written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    try:
        named = time_in_name(path.stem, orders, written)
    except AmbiguousDateError:
        if need_time:
            raise
        named = None
    if named:
        return Shot(path.name, named, path)
    if is_image(path) and (taken := exif_time(path)):
        return Shot(path.name, taken, path, "exif")
    return Shot(path.name, written, path, "file")


def describe_times(shots: Iterable[Shot]) -> str:
    """Says how the frames with no time in their names were dated. Empty if there are none."""
    names: dict[str, list[str]] = {}
    for shot in shots:
        names.setdefault(shot.timed_by, []).append(shot.name)
    return " ".join(
        f"Frames with no time in their names ({len(names[source])}, like {names[source][0]}) "
        f"are dated by {wording}."
        for source, wording in _DATED_BY.items()
        if source in names
    )


def is_image(file: Path | os.DirEntry[str]) -> bool:
    return file.name.lower().endswith(SUFFIXES)


def _name_order(shot: Shot) -> str:
    """A sort key that puts frame9 before frame10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(shot.content))


def _video_shots(path: Path, file: Shot, interval: float) -> Iterator[Shot]:
    import av  # Slow to import, and most cameras give images.

    from parkstill_core.media.video import VideoDecoder

    start = file.captured_at
    first = last_step = None
    try:
        with av.open(path) as container:
            if not container.streams.video:
                raise InputError(f"{path} holds no video")
            if file.timed_by == "file":  # A file is last written when its video ends.
                start -= timedelta(seconds=(container.duration or 0) / av.time_base)
            # A bare H.264 file, as a Raspberry Pi camera writes, has no times of its own.
            stream = container.streams.video[0]
            rate, decoder = stream.guessed_rate or 25, VideoDecoder(stream)
            pictures = (one for packet in container.demux(stream) for one in decoder.decode(packet))
            for index, picture in enumerate(pictures):
                seconds = float(index / rate) if picture.frame.time is None else picture.frame.time
                # A recorder's clip carries on the count of the stream that it was cut from.
                first = seconds if first is None else first
                seconds -= first
                step = math.floor(seconds / interval + 1e-6) if interval else index
                if step != last_step:
                    last_step = step
                    moment = start + timedelta(seconds=seconds)
                    name = f"{path.name}#{index}"
                    yield Shot(name, moment, picture.pixels(), file.timed_by, picture.is_damaged)
        if first is None:
            raise InputError(f"{path} is not a readable image or video: no picture decodes")
    except av.FFmpegError as error:
        raise InputError(f"{path} is not a readable image or video: {error.strerror}") from error
