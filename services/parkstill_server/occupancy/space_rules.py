"""The rules that turn cameras' statuses into a lot's: shared spaces and closures."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from parkstill_server.occupancy.tables import closures, shares

NEVER = 2**56
"""The end time stored for a closure that has no end. Its day's number still fits in 32 bits."""

_SHARES = select(shares).where(shares.c.lot_id.in_(bindparam("lots")))
_CLOSURES = select(*closures.c["lot_id", "spaces", "starts_at", "ends_at"]).where(
    closures.c.lot_id.in_(bindparam("lots")), closures.c.ends_at > bindparam("since")
)


def space_name(camera_id: str, space_id: str) -> str:
    return f"{camera_id}:{space_id}"


def split_name(name: str) -> tuple[str, str]:
    """Splits `camera:space_id` at its first colon, since only a space's id may hold one."""
    camera_id, _, space_id = name.partition(":")
    return camera_id, space_id


class Closed(NamedTuple):
    spaces: Sequence[str] | None
    start: int
    end: int


@dataclass
class SpaceRules:
    same_as: dict[str, str] = field(default_factory=dict)
    closures: list[Closed] = field(default_factory=list)

    def physical(self, name: str) -> str:
        return self.same_as.get(name, name)

    def names_of(self, places: Collection[str]) -> list[str]:
        """Returns every name of some physical spaces: their own, and those shared with them."""
        return [*places, *(name for name, place in self.same_as.items() if place in places)]

    def closed_in(self, start: int, end: int) -> list[Closed]:
        return [each for each in self.closures if each.start < end and start < each.end]

    def lot_closed_in(self, start: int, end: int) -> list[tuple[int, int]]:
        """Returns the spans of the closures that are of the whole lot."""
        return [(c.start, c.end) for c in self.closed_in(start, end) if c.spaces is None]

    def apply_in(self, start: int, end: int) -> bool:
        """Tells whether any rule bears on a range.

        If none does, a lot is the sum of its cameras.
        """
        return bool(self.same_as or self.closed_in(start, end))

    def places_closed(self, closed: Closed, places: Mapping[str, int]) -> list[int]:
        """Returns which physical spaces are closed, by their numbers in `places`."""
        names = places if closed.spaces is None else set(map(self.physical, closed.spaces))
        return [places[name] for name in names if name in places]


def rules_of(connection: Connection, lot_ids: Sequence[str], since: int) -> dict[str, SpaceRules]:
    """Reads the rules by lot, less the closures over by `since`. Any lot may be looked up."""
    rules: dict[str, SpaceRules] = defaultdict(SpaceRules)
    if lot_ids:
        for lot_id, space, same_as in connection.execute(_SHARES, {"lots": lot_ids}):
            rules[lot_id].same_as[space] = same_as
        for lot_id, *closed in connection.execute(_CLOSURES, {"lots": lot_ids, "since": since}):
            rules[lot_id].closures.append(Closed(*closed))
    return rules
