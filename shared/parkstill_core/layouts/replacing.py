"""Which ids an imported layout takes, when it replaces one that has a history."""

from collections.abc import Collection

import numpy as np

from parkstill_core.layouts.changes import centres_of
from parkstill_core.layouts.layout import Layout
from parkstill_core.layouts.matching import carry_ids, match_spaces

_SAME_SPACE = 0.6  # Intersection over union, for overruling a name.
_SAME_OUTLINE = 0.9


def replacing(before: Layout, after: Layout, retired: Collection[str] = ()) -> Layout:
    """Returns `after` with ids that give no space another's history.

    Ids that only count the file's shapes say nothing, so the place decides. A name is the
    operator's word, and the names yield only if one old space's name lies on another.
    """
    count = len(after.spaces)
    is_numbered = any(
        after.space_ids == tuple(str(first + at) for at in range(count)) for first in (0, 1)
    )
    may_have_moved = not is_numbered or set(after.space_ids) == set(before.space_ids)
    if may_have_moved and _moved_as_a_whole(before, after):
        return after
    if is_numbered:
        return carry_ids(before, after, retired)
    old = {*before.space_ids}
    pairs = match_spaces(before, after, _SAME_SPACE)
    if all(own == there for own, there in pairs.items() if own in old):
        return after
    # A name that has slipped on to a neighbour shows that the names only count, like "Slot 3".
    return carry_ids(before, after, retired)


def _moved_as_a_whole(before: Layout, after: Layout) -> bool:
    """Whether the ids are arranged as they were, in a shifted view, where places would mislead."""
    old, new = (
        dict(zip(each.space_ids, centres_of(each), strict=True)) for each in (before, after)
    )
    shared = [space_id for space_id in new if space_id in old]
    if len(shared) < 2 or 2 * len(match_spaces(before, after, _SAME_OUTLINE)) > len(shared):
        return False
    start, end = (np.array([centres[each] for each in shared]) for centres in (old, new))
    start, end = start - start.mean(axis=0), end - end.mean(axis=0)
    # A single row says nothing of the direction across it, which `rcond` leaves alone.
    stretch = np.linalg.lstsq(start, end - start, rcond=0.05)[0]
    misfit = np.linalg.norm(start + start @ stretch - end, axis=1)
    gaps = np.partition(np.linalg.norm(start[:, None] - start, axis=2), 1, axis=1)[:, 1]
    return bool(abs(stretch).max() < 0.4 and (misfit < gaps / 2).all())
