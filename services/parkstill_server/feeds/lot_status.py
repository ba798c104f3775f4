"""What the feeds say of a lot now, worked out once for them all."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection

from parkstill_server.occupancy.opening import is_open
from parkstill_server.occupancy.present import Counts, Snapshot, add_counts, snapshots_of
from parkstill_server.occupancy.space_settings import Kind, kinds_of
from parkstill_server.occupancy.space_statuses import KindCounts, counts_by_kind
from parkstill_server.sites.layouts import LayoutCache
from parkstill_server.sites.lots import Lot

State = Literal["closed", "unknown", "spaces", "none_seen", "full"]


class LotStatus(NamedTuple):
    lot: Lot
    snapshot: Snapshot
    counts: Counts
    kinds: list[KindCounts]
    """Empty where every space is standard."""

    @property
    def updated_at(self) -> datetime | None:
        return self.snapshot.updated_at

    @property
    def is_counted(self) -> bool:
        """Whether barriers count it, so that it has no single spaces."""
        return self.snapshot.count is not None

    @property
    def special_kinds(self) -> list[KindCounts]:
        return [each for each in self.kinds if each["kind"] is not Kind.STANDARD]

    def is_open_at(self, at: int) -> bool:
        return is_open(self.lot, self.snapshot.lot_spaces.rules, at)

    def state(self, counts: Counts | None = None) -> State:
        """Says how the lot or a part of it stands. Full means every space is seen taken."""
        counts = counts or self.counts
        if (counts["closed"] and not counts["capacity"]) or not self.is_open_at(self.snapshot.at):
            return "closed"
        if counts["empty"]:
            return "spaces"
        if not counts["occupied"]:
            return "unknown"
        return "none_seen" if counts["unknown"] else "full"


def statuses_of(
    connection: Connection, layouts: LayoutCache, lots: Sequence[Lot]
) -> list[LotStatus]:
    snapshots = snapshots_of(connection, layouts, [lot.id for lot in lots])
    kinds = kinds_of(connection, list(snapshots))
    statuses = []
    for lot in lots:
        snapshot = snapshots[lot.id]
        by_kind = counts_by_kind(snapshot, kinds[lot.id]) if lot.id in kinds else []
        counts = add_counts(by_kind) if by_kind else snapshot.counts()
        statuses.append(LotStatus(lot, snapshot, counts, by_kind))
    return statuses


def total_of(counts: Counts) -> int:
    """Returns every space, closed ones too."""
    return counts["capacity"] + counts["closed"]
