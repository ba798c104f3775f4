"""Whether a driver may enter a lot at some moment, by its opening hours and its closures."""

from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from parkstill_server.base import clock
from parkstill_server.occupancy.space_rules import SpaceRules
from parkstill_server.sites.hours import parse_hours
from parkstill_server.sites.lots import Lot


def is_open(lot: Lot, rules: SpaceRules, at: int) -> bool:
    if rules.closures and rules.lot_closed_in(at, at + 1):
        return False
    return not lot.opening_hours or _is_within(lot.opening_hours, lot.timezone, at // clock.MINUTE)


# A city's lots share a few sets of hours, and a feed asks about all of them at one moment.
@lru_cache(maxsize=4096)
def _is_within(hours: str, timezone: str, minute: int) -> bool:
    at = minute * clock.MINUTE
    offset = clock.moment(at).astimezone(ZoneInfo(timezone)).utcoffset()
    return bool(parse_hours(hours).include(np.array(at + (clock.span(offset) if offset else 0))))
