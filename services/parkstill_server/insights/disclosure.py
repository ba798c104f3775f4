"""What a caller with no key may learn of stays: totals, from which no single one can be read."""

from datetime import timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from parkstill_server.base import clock
from parkstill_server.insights.dwell import Dwell

FEWEST_STAYS = 5
"""How many stays a published time must rest on."""


def widened(
    start: int, end: int, zone: ZoneInfo, unit: Literal["hours", "days"]
) -> tuple[int, int]:
    """Widens a range to whole local hours or days, so that it cannot be cut down to one stay."""
    zeroed = {"minute": 0, "second": 0, "microsecond": 0} | ({"hour": 0} if unit == "days" else {})
    first, last = (
        clock.moment(at).astimezone(zone).replace(**zeroed)  # type: ignore[arg-type]
        for at in (start, end - 1)
    )
    # A local day may last 23 or 25 hours.
    after = (
        clock.instant(last + timedelta(days=1))
        if unit == "days"
        else clock.instant(last) + clock.HOUR
    )
    return clock.instant(first), max(min(after, clock.now()), clock.instant(first) + 1)


def published_dwell(dwell: Dwell) -> Dwell:
    """Leaves out the times if they rest on too few stays."""
    if not 0 < dwell["complete"] < FEWEST_STAYS:
        return dwell
    hidden = dwell.copy()
    hidden["mean_minutes"] = hidden["median_minutes"] = hidden["p90_minutes"] = None
    hidden["bins"] = []
    hidden["note"] = f"The times of fewer than {FEWEST_STAYS} stays need a key."
    return hidden
