"""The spaces that have been occupied for longer than the time limit, now."""

from collections.abc import Iterator
from datetime import datetime
from itertools import batched
from typing import Annotated, TypedDict

import numpy as np
from pydantic import Field
from sqlalchemy import Connection

from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.insights.charging import ChargingPeriods
from parkstill_server.insights.sessions import FOLLOWED
from parkstill_server.occupancy.areas import LOTS_AT_ONCE, Area
from parkstill_server.occupancy.changes import ABSENT_CODE
from parkstill_server.occupancy.entries import EMPTY_CODE, OCCUPIED_CODE
from parkstill_server.occupancy.present import Snapshot, snapshots_of
from parkstill_server.occupancy.space_settings import Kind, kinds_of
from parkstill_server.occupancy.stored_changes import lot_changes
from parkstill_server.occupancy.totals import LotReports, reports_of_lots
from parkstill_server.sites.layouts import LayoutCache
from parkstill_server.sites.lots import Lot

NO_PROOF = (
    "A camera does not tell one car from the next, and knows nothing of permits or payment. Two "
    "cars that swap between reports look like one long stay. So an overstay says where to look, "
    "and is no evidence against a driver."
)
_EXAMPLE = {
    "lot": "station",
    "lot_name": "Station square",
    "space": "gate:A1",
    "kind": "standard",
    "since": "2026-03-02T08:30:00Z",
    "arrival_seen": True,
    "seen_at": "2026-03-02T11:05:00Z",
    "limit_minutes": 120,
    "minutes_over": 35,
}


class Overstay(TypedDict):
    lot: str
    lot_name: str
    space: str
    kind: str
    since: Annotated[datetime, Field(description="It has been seen occupied from then on.")]
    arrival_seen: Annotated[bool, Field(description="If not, it may have been so for longer.")]
    seen_at: Annotated[datetime, Field(description="The newest report that shows it occupied.")]
    limit_minutes: int
    minutes_over: Annotated[int, Field(description="At `seen_at`, in this period of charging.")]


@example(lots=1, note=NO_PROOF, overstays=[_EXAMPLE])
class Overstays(TypedDict):
    lots: Annotated[int, Field(description="Those that have a time limit and a camera.")]
    note: str
    overstays: Annotated[list[Overstay], Field(description="The longest first.")]


def overstays_of(connection: Connection, layouts: LayoutCache, area: Area) -> Overstays:
    limited = [lot for lot in area.lots if lot.time_limit_minutes]
    watched = 0
    found: list[Overstay] = []
    for some in batched(limited, LOTS_AT_ONCE, strict=False):
        snapshots = snapshots_of(connection, layouts, [lot.id for lot in some])
        kinds = kinds_of(connection, list(snapshots))
        for lot, reports in zip(some, reports_of_lots(connection, list(snapshots)), strict=True):
            watched += bool(snapshots[lot.id].lot_spaces.cameras)
            found += _of_lot(lot, reports, snapshots[lot.id], kinds[lot.id])
    found = [each for each in found if area.about["kind"] in (None, each["kind"])]
    found.sort(key=lambda each: (-each["minutes_over"], each["lot"], each["space"]))
    return {"lots": watched, "note": NO_PROOF, "overstays": found}


def _of_lot(
    lot: Lot, reports: LotReports, snapshot: Snapshot, kinds: dict[str, str]
) -> Iterator[Overstay]:
    now, limit = snapshot.at, lot.time_limit_minutes or 0
    if not snapshot.holding():
        return
    periods = ChargingPeriods.between(lot, now - FOLLOWED, now)
    charged_since = int(periods.starts[np.searchsorted(periods.ends, now, "right")])
    if now - charged_since <= limit * clock.MINUTE:
        return
    # A status holds for a while after its report, but nobody saw the car in that while.
    times = snapshot.observed_times() * (snapshot.codes() == OCCUPIED_CODE)
    if not times.any():
        return
    seen = dict(zip(snapshot.lot_spaces.places, times.tolist(), strict=True))
    changes = lot_changes(reports, now - FOLLOWED, now)
    at_end = (changes.at == now) & (changes.after == ABSENT_CODE)
    arrivals = np.flatnonzero(at_end & (changes.before == OCCUPIED_CODE)) - 1
    columns = (changes.place, changes.at, changes.before)
    for place, since, before in zip(*(each[arrivals].tolist() for each in columns), strict=True):
        seen_at = seen.get(space := changes.places[place], 0)
        if (over := (seen_at - max(since, charged_since)) // clock.MINUTE - limit) > 0:
            yield {
                "lot": lot.id,
                "lot_name": lot.name,
                "space": space,
                "kind": kinds.get(space, Kind.STANDARD.value),
                "since": clock.moment(since),
                "arrival_seen": before == EMPTY_CODE,
                "seen_at": clock.moment(seen_at),
                "limit_minutes": limit,
                "minutes_over": over,
            }
