"""Picks one picture of a file that has spaces on several."""

import re
from collections.abc import Callable, Sequence
from pathlib import PureWindowsPath

from parkstill_core.errors import LayoutError

# Roboflow exports `lot 1.png` as `lot-1_png.rf.HASH.jpg`.
_ROBOFLOW = re.compile(r"\.rf\.\w+\.\w+$")


def choose_picture(names: Sequence[str], wanted: str | None) -> int:
    """The place in `names` of the one that is `wanted`, or of the only one."""
    if not names:
        raise LayoutError("none of its images has an annotation")
    fitting = list(range(len(names)))
    if wanted is not None:
        spellings: list[Callable[[str], str]] = [str, _file_name, _original, _stem]
        matches = (
            [at for at, name in enumerate(names) if spelt(name) == spelt(wanted)]
            for spelt in spellings
        )
        fitting = next(filter(None, matches), [])
    if len(fitting) == 1:
        return fitting[0]
    offered = [names[at] for at in fitting] or names
    some = ", ".join(repr(name[:120]) for name in offered[:3])
    cause = ""
    if wanted is not None:
        cause = f"{len(fitting) or 'none'} of its annotated images fit {wanted[:120]!r}: "
    raise LayoutError(f"{cause}name the image to use, such as {some} (it has {len(names)})")


def _file_name(name: str) -> str:
    return PureWindowsPath(name[-300:]).name


def _original(name: str) -> str:
    return re.sub(r"[\W_]+", "_", _ROBOFLOW.sub("", _file_name(name))).lower()


def _stem(name: str) -> str:
    return re.sub(r"_(jpe?g|png|bmp|webp)$", "", _original(name))
