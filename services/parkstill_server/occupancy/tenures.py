"""Which lot a camera belonged to when. Its reports are stored once, for whichever lot it was."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Connection, Row, func, literal, select, union_all

from parkstill_server.base import clock
from parkstill_server.occupancy.space_rules import NEVER
from parkstill_server.occupancy.tables import former_lots
from parkstill_server.sites.tables import cameras

TENURES = union_all(
    select(
        cameras.c.pk.label("camera_pk"),
        func.coalesce(cameras.c.moved_at, -NEVER).label("since"),
        literal(NEVER, BigInteger).label("until"),
        cameras.c.lot_id,
    ),
    select(*former_lots.c["camera_pk", "since", "until", "lot_id"]),
).subquery("tenures")
"""Every camera's present and former lots. Read a lot's past through this, not `cameras.lot_id`."""
LOT_COLUMNS = cameras.c["pk", "lot_id", "moved_at"]


class Tenure(NamedTuple):
    since: int
    until: int
    lot_id: str


class Tenures(list[Tenure]):
    """One camera's tenures, in order. A deleted lot leaves a gap."""

    @property
    def lot_ids(self) -> list[str]:
        return sorted({tenure.lot_id for tenure in self})

    def lots_on(self, day: int) -> set[str]:
        """Returns the lots that the camera was in for any part of a UTC day."""
        start, end = day * clock.DAY, (day + 1) * clock.DAY
        return {lot_id for since, until, lot_id in self if since < end and start < until}

    def lot_days(self, days: Iterable[int]) -> set[tuple[str, int]]:
        return {(lot_id, day) for day in days for lot_id in self.lots_on(day)}


def tenures_of(connection: Connection, rows: Sequence[Row[*tuple[Any, ...]]]) -> dict[int, Tenures]:
    """Returns by camera the tenures of rows with `LOT_COLUMNS`. Only a move costs a statement."""
    found: dict[int, Tenures] = defaultdict(Tenures)
    if moved := [row.pk for row in rows if row.moved_at is not None]:
        query = select(former_lots).where(former_lots.c.camera_pk.in_(moved))
        for former in connection.execute(query.order_by(former_lots.c.since)):
            found[former.camera_pk].append(Tenure(former.since, former.until, former.lot_id))
    for row in rows:
        if row.lot_id is not None:
            found[row.pk].append(Tenure(row.moved_at or -NEVER, NEVER, row.lot_id))
    return found


def camera_tenures(connection: Connection, camera_pk: int) -> Tenures:
    rows = connection.execute(select(*LOT_COLUMNS).where(cameras.c.pk == camera_pk)).all()
    return tenures_of(connection, rows)[camera_pk]
