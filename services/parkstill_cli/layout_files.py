"""Reads the layout file that a command was given, as any supported tool saved it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from parkstill_core.errors import InputError

if TYPE_CHECKING:
    from parkstill_core.layouts.layout import Layout


def load_layout(path: Path, image_size: str | None, image: str | None) -> Layout:
    from parkstill_core.layouts.files import read_layout

    size = re.fullmatch(r"\s*(\d{1,6})\s*[xX×*,]\s*(\d{1,6})\s*", image_size or "")
    if image_size and not size:
        raise InputError(f"cannot read the size {image_size[:40]!r}: write it like 1920x1080")
    size_wh = (int(size[1]), int(size[2])) if size else None
    return read_layout(path, size_wh=size_wh, image_name=image)
