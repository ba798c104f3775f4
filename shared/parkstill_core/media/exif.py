"""Reads a picture's EXIF tags. Broken tags count as absent, since they do not spoil the picture."""

import struct
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from PIL import ExifTags, Image

from parkstill_core.media.jpeg import EXIF_WITHIN, START_OF_IMAGE, jpeg_exif

_Tag = ExifTags.Base
_BROKEN = (OSError, KeyError, SyntaxError, TypeError, ValueError, struct.error, Warning)
# Each time with its fraction and offset, best first. The last is when the picture was edited.
_TIMES = (
    (_Tag.DateTimeOriginal, _Tag.SubsecTimeOriginal, _Tag.OffsetTimeOriginal),
    (_Tag.DateTimeDigitized, _Tag.SubsecTimeDigitized, _Tag.OffsetTimeDigitized),
    (_Tag.DateTime, _Tag.SubsecTime, _Tag.OffsetTime),
)
_UNSET_CLOCK_YEAR = 2000  # A clock that was never set starts in 1970, 1980 or 2000.


def exif_orientation(exif: bytes) -> object:
    with suppress(*_BROKEN):
        return _load(exif)[_Tag.Orientation]
    return None


def exif_time(path: Path) -> datetime | None:
    """When a picture was taken: naive, unless the camera noted its offset. Reads only a header."""
    try:
        if not (exif := _exif_of(path)):
            return None
        main = _load(exif)
        tags = {**main, **main.get_ifd(ExifTags.IFD.Exif)}
    except (*_BROKEN, Image.DecompressionBombError):
        return None
    for names in _TIMES:
        text, fraction, offset = (str(tags.get(name, "")).strip("\0 :") for name in names)
        with suppress(ValueError):
            day, clock = text.replace("T", " ").split()
            day = day.replace(":", "-").replace("/", "-")
            moment = datetime.fromisoformat(f"{day}T{clock}.{fraction or 0}{offset}")
            if moment.year > _UNSET_CLOCK_YEAR:
                return moment
    return None


def _exif_of(path: Path) -> bytes | None:
    with path.open("rb") as file:
        if (start := file.read(EXIF_WITHIN)).startswith(START_OF_IMAGE):
            return jpeg_exif(start)  # Pillow would parse the whole header, in Python.
        with Image.open(file, formats=("PNG", "WEBP")) as image:
            return image.info.get("exif")


def _load(exif: bytes) -> Image.Exif:
    tags = Image.Exif()
    tags.load(exif)
    return tags
