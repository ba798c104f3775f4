"""An area, which is any choice of lots and perhaps of a kind of space, and its totals."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, pairwise
from typing import Annotated, TypedDict
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import Connection

from parkstill_core.errors import InputError
from parkstill_server.base import clock
from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.fields import Page
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.entries import EMPTY_CODE, OCCUPIED_CODE
from parkstill_server.occupancy.lot_totals import Closed, totals_by_lot
from parkstill_server.occupancy.present import CLOSED_CODE
from parkstill_server.occupancy.space_settings import Kind, kinds_of
from parkstill_server.occupancy.stored_changes import lot_changes
from parkstill_server.occupancy.totals import Totals, reports_of, totals_of
from parkstill_server.sites.lots import Lot, LotFilter, Placement, list_lots

MAX_LOT_DAYS = 4_000_000
LOTS_AT_ONCE = 200
CHANGES_AT_ONCE = 31 * clock.DAY
AREA_EXAMPLE = {
    "name": "Station square, off-street, standard spaces",
    "lot": "station",
    "district": "Centre",
    "placement": "off_street",
    "kind": "standard",
    "lots": 1,
}


class AreaName(TypedDict):
    name: str
    lot: str | None
    district: str | None
    placement: Placement | None
    kind: Kind | None
    lots: Annotated[int, Field(description="How many it has that the caller may see.")]


@dataclass(frozen=True)
class Choice:
    """What a caller asks for. Each field that is set narrows the city."""

    lot: str | None = None
    district: str | None = None
    placement: Placement | None = None
    kind: Kind | None = None


@dataclass(frozen=True)
class Area:
    about: AreaName
    lots: Sequence[Lot]
    """By district, and then by id."""
    kinds: Mapping[str, Mapping[str, str]]
    """As from `kinds_of`. Empty unless the area is of one kind."""

    @cached_property
    def zone(self) -> ZoneInfo:
        """The time zone of most of its lots."""
        zones = Counter(lot.timezone for lot in self.lots).most_common(1)
        return ZoneInfo(zones[0][0] if zones else "UTC")

    def spaces_of(self, lot_id: str) -> Callable[[str], bool] | None:
        """Returns the test of which of a lot's spaces are in the area, or None if all are."""
        if not (kinds := self.kinds.get(lot_id)):
            return None
        return lambda space: kinds.get(space, Kind.STANDARD) == self.about["kind"]

    def check_size(self, start: int, end: int) -> None:
        if len(self.lots) * (end - start) > MAX_LOT_DAYS * clock.DAY:
            raise InputError(
                f"that is over {MAX_LOT_DAYS:,} days of lots: choose a district or a shorter range"
            )


def find_area(connection: Connection, choice: Choice, visible: LotFilter, city_name: str) -> Area:
    """Finds the chosen lots among those that the caller may see."""
    lots = list_lots(connection, Page(), visible)
    name = city_name if visible.ids is None else f"Some lots of {city_name}"
    district = None
    if choice.district is not None:
        wanted = choice.district.strip().casefold()
        lots = [lot for lot in lots if lot.district and lot.district.casefold() == wanted]
        if not lots:
            raise NotFoundError(f"there is no district {choice.district!r}")
        district = lots[0].district
        name = f"{district}" if visible.ids is None else f"Some lots of {district}"
    if choice.lot is not None:
        lots = [lot for lot in lots if lot.id == choice.lot]
        if not lots:
            within = f" in {district}" if district else ""
            raise NotFoundError(f"there is no lot {choice.lot!r}{within}")
        name = lots[0].name
    if choice.placement:
        lots = [lot for lot in lots if lot.placement == choice.placement]
        name += f", {choice.placement.replace('_', '-')}"
    kinds: dict[str, dict[str, str]] = {}
    if choice.kind:
        for some in batched(lots, LOTS_AT_ONCE, strict=False):
            kinds |= kinds_of(connection, [lot.id for lot in some])
        if choice.kind is not Kind.STANDARD:
            lots = [lot for lot in lots if choice.kind in kinds.get(lot.id, {}).values()]
        name += f", {choice.kind} spaces"
    about = AreaName(
        name=name,
        lot=choice.lot,
        district=district,
        placement=choice.placement,
        kind=choice.kind,
        lots=len(lots),
    )
    return Area(about, sorted(lots, key=lambda lot: (not lot.district, lot.district)), kinds)


def area_totals(connection: Connection, area: Area, edges: Instants) -> tuple[Totals, Closed]:
    totals, closed = np.zeros((3, len(edges) - 1), np.int64), np.zeros(len(edges) - 1, np.int64)
    for own, own_closed in totals_of_lots(connection, area, edges):
        totals += own
        closed += own_closed
    return totals, closed


def totals_of_lots(
    connection: Connection, area: Area, edges: Instants
) -> Iterator[tuple[Totals, Closed]]:
    """Yields the totals of each of the area's lots in turn, for its spaces that are in the area."""
    start, end = int(edges[0]), int(edges[-1])
    area.check_size(start, end)
    kind, ids = area.about["kind"], [lot.id for lot in area.lots]
    if kind and kind is not Kind.STANDARD:
        for lot_id in ids:
            part = _totals_of_spaces(connection, lot_id, edges, area.spaces_of(lot_id) or bool)
            yield part[:3], part[3]
        return
    for lot_id, (totals, closed) in zip(ids, totals_by_lot(connection, ids, edges), strict=True):
        if kinds := area.kinds.get(lot_id):
            # Standard is whatever is of no other kind, barrier counts included.
            others = _totals_of_spaces(connection, lot_id, edges, kinds.__contains__)
            yield (totals - others[:3]).clip(0), (closed - others[3]).clip(0)
        else:
            yield totals, closed


def _totals_of_spaces(
    connection: Connection, lot_id: str, edges: Instants, is_wanted: Callable[[str], bool]
) -> NDArray[np.int64]:
    """Returns some spaces' totals, with a fourth row for their closed time."""
    cuts = np.append(np.arange(edges[0], edges[-1], CHANGES_AT_ONCE), edges[-1])
    totals = np.zeros((4, len(edges) - 1), np.int64)
    lot = reports_of(connection, lot_id)
    for low, high in pairwise(cuts.tolist()):
        changes = lot_changes(lot, low, high, is_wanted)
        first, last = np.searchsorted(edges, low, "right"), np.searchsorted(edges, high)
        totals[:, first - 1 : last] += totals_of(
            changes, np.r_[low, edges[first:last], high], _rows
        )
    return totals


def _rows(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    rows = (
        codes == OCCUPIED_CODE,
        codes == EMPTY_CODE,
        codes <= OCCUPIED_CODE,
        codes == CLOSED_CODE,
    )
    return np.stack(rows).astype(np.int64)
