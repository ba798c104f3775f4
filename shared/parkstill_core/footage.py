"""Recorded frames: an image, a folder of images or a video file."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from parkstill_core.errors import ImageError, InputError
from parkstill_core.images import MAX_IMAGE_BYTES, SUFFIXES, Pixels, decode_image, encode_jpeg
from parkstill_core.times import time_in_name


@dataclass(frozen=True)
class Shot:
    """One frame, decoded only when asked, so that a bad one fails alone."""

    name: str
    captured_at: datetime
    """Naive where it is the camera's local time."""
    content: Path | bytes | Pixels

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


def read_footage(path: Path) -> Iterator[Shot]:
    """The frames in the order of capture. A video's are named `<file>#<index>`."""
    if path.is_dir():
        shots = folder_shots(path)
        if not shots:
            raise InputError(f"{path} holds no JPEG, PNG, WebP or BMP images")
        return iter(shots)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    return iter([file_shot(path)]) if is_image(path) else _video_shots(path)


def folder_shots(folder: Path) -> list[Shot]:
    """The images in a folder and the folders below it, oldest first."""
    shots = [
        file_shot(path)
        for path in folder.rglob("*")
        if is_image(path)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    ]
    return sorted(shots, key=lambda shot: (shot.captured_at.timestamp(), shot.name))


def file_shot(path: Path) -> Shot:
    """Timed by its name or, failing that, by when it was last written."""
    moment = time_in_name(path.stem) or datetime.fromtimestamp(path.stat().st_mtime, UTC)
    return Shot(path.name, moment, path)


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def _video_shots(path: Path) -> Iterator[Shot]:
    import av  # Slow to import, and most cameras give images.

    start = file_shot(path).captured_at
    try:
        with av.open(path) as container:
            if not container.streams.video:
                raise InputError(f"{path} holds no video")
            for index, frame in enumerate(container.decode(video=0)):
                pixels = np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
                upright = np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
                moment = start + timedelta(seconds=frame.time or 0)
                yield Shot(f"{path.name}#{index}", moment, upright)
    except av.FFmpegError as error:
        raise InputError(f"{path} is not a readable image or video: {error.strerror}") from error
