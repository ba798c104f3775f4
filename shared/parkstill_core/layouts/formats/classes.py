"""Which classes of a labelled picture are spaces. A class that is not known is kept, aloud."""

import re
from collections.abc import Iterable, Sequence

from parkstill_core.layouts.formats.drawing import left_out, tally

_GROUND = re.compile(
    r"(ignor\w*|exclu\w*)( \w+)*|no parking( \w+)?|background|roi"
    r"|(lane|road|aisle|driveway|entrance|exit|sidewalk|pavement|building|tree|person|pedestrian)s?"
)
_VEHICLE = re.compile(
    r"(parked )?(car|vehicle|truck|van|bus|motorcycle|motorbike|bicycle|bike)(e?s)?"
)
_EMPTY = re.compile(r"(?<!not )\b(empty|free|vacant|available|unoccupied)")
_SPACE = re.compile(
    r"space|spot|slot|bay|stall|parking|empty|free|vacant|available|occupied|busy|taken|full"
    r"|disabled|handicap|accessible|reserved|charg|\bev\b"
)


def is_ground(name: str) -> bool:
    """Whether the name is of something that is neither a space nor a vehicle, such as a lane."""
    return bool(_GROUND.fullmatch(_words(name)))


def space_classes(kinds: Sequence[str], more: Iterable[str] = ()) -> tuple[set[str], list[str]]:
    """Given each shape's class, returns the classes to keep and what to tell of the choice.

    `more` are the classes that the file uses on its other images.
    """
    words = {kind: _words(kind) for kind in {*kinds, *filter(None, more)}}
    others = {kind for kind in words if is_ground(kind)}
    vehicles = {kind for kind in words if _VEHICLE.fullmatch(words[kind])}
    known = {kind for kind in words.keys() - others if _SPACE.search(words[kind])}
    # With `empty` and `car`, the cars are the occupied spaces. With `space`, they stand in them.
    if not all(_EMPTY.search(words[kind]) for kind in known):
        others |= vehicles
    kept = (words.keys() - others) or set(words)
    notes = left_out("of a class that is no space", (kind for kind in kinds if kind not in kept))
    unsure = [kind for kind in kinds if kind in kept and kind not in known]
    if unsure and len(words) > 1:
        notes.append(f"Took these classes as spaces, which you should check: {tally(unsure)}.")
    return kept, notes


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name[:64]).strip().lower()
