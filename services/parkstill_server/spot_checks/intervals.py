"""A share with its 95% interval, from a weighted sample whose crops of one day are alike."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from math import sqrt
from typing import NamedTuple

_Z = 1.96


class Tally(NamedTuple):
    """Crops of one day and one weight, and how many of them are hits."""

    day: date
    crops: int
    hits: int
    weight: float = 1.0


class Estimate(NamedTuple):
    share: float
    low: float
    high: float


def estimate(tallies: Sequence[Tally]) -> Estimate | None:
    """Estimates the share of hits. None if there is no crop.

    The interval is Wilson's, for the number of independent crops that the sample is worth.
    """
    total = sum(tally.weight * tally.crops for tally in tallies)
    if not total:
        return None
    share = min(1.0, sum(tally.weight * tally.hits for tally in tallies) / total)
    # Unequal weights lower the sample's worth, and so do days that differ by more than chance.
    worth = total**2 / sum(tally.weight**2 * tally.crops for tally in tallies)
    excess: dict[date, float] = defaultdict(float)
    for tally in tallies:
        excess[tally.day] += tally.weight * (tally.hits - share * tally.crops) / total
    if (days := len(excess)) > 1 and 0 < share < 1:
        variance = days / (days - 1) * sum(each**2 for each in excess.values())
        worth /= max(1, variance * worth / (share * (1 - share)))
    return Estimate(share, _lower_bound(share, worth), 1 - _lower_bound(1 - share, worth))


def _lower_bound(share: float, crops: float) -> float:
    """With the continuity correction, without which it misses too often when errors are few."""
    share = max(0, share - 0.5 / crops)
    spread = _Z * sqrt(share * (1 - share) / crops + (_Z / (2 * crops)) ** 2)
    return max(0, (share + _Z**2 / (2 * crops) - spread) / (1 + _Z**2 / crops))
