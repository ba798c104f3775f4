"""What stands between the cameras' statuses and a lot's: shared spaces and closures."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from parkstill_server.occupancy.tables import closures, shares

NEVER = 2**56
"""The end of what has none. Its day's number still fits in 32 bits."""

_SHARES = select(shares).where(shares.c.lot_id.in_(bindparam("lots")))
_CLOSURES = select(*closures.c["lot_id", "spaces", "starts_at", "ends_at"]).where(
    closures.c.lot_id.in_(bindparam("lots")), closures.c.ends_at > bindparam("since")
)


def space_name(camera_id: str, space_id: str) -> str:
    return f"{camera_id}:{space_id}"


def split_name(name: str) -> tuple[str, str]:
    """A camera's id has no colon, though a space's may."""
    camera_id, _, space_id = name.partition(":")
    return camera_id, space_id


class Closed(NamedTuple):
    spaces: Sequence[str] | None
    start: int
    end: int


@dataclass
class Rules:
    same_as: dict[str, str] = field(default_factory=dict)
    closures: list[Closed] = field(default_factory=list)

    def physical(self, name: str) -> str:
        return self.same_as.get(name, name)

    def closed_in(self, start: int, end: int) -> list[Closed]:
        return [each for each in self.closures if each.start < end and start < each.end]

    def apply_in(self, start: int, end: int) -> bool:
        """If not, the lot's counts are the sum of its cameras'."""
        return bool(self.same_as or self.closed_in(start, end))

    def places_closed(self, closed: Closed, places: Mapping[str, int]) -> list[int]:
        """`places` numbers the physical spaces."""
        names = places if closed.spaces is None else set(map(self.physical, closed.spaces))
        return [places[name] for name in names if name in places]


def rules_of(connection: Connection, lot_ids: Sequence[str], since: int) -> dict[str, Rules]:
    """Has an answer for any lot. Leaves out the closures that were over by `since`."""
    rules: dict[str, Rules] = defaultdict(Rules)
    if lot_ids:
        for lot_id, space, same_as in connection.execute(_SHARES, {"lots": lot_ids}):
            rules[lot_id].same_as[space] = same_as
        for lot_id, *closed in connection.execute(_CLOSURES, {"lots": lot_ids, "since": since}):
            rules[lot_id].closures.append(Closed(*closed))
    return rules
