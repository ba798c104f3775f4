"""When a camera counts towards its lot's capacity, before it was given its first layout.

Replayed footage dates from then, and so does a report from a clock that was never set. A day of
footage makes its camera count until a day after its last report, and longer gaps count too, as
outages. A report that is alone in its day counts only for as long as a status can hold.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import batched, chain, groupby, zip_longest

from sqlalchemy import Connection, bindparam, case, select

from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.occupancy.staleness import LONGEST_LIFE
from parkstill_server.occupancy.tables import replays
from parkstill_server.sites.tables import layouts

# Footage that resumes, or is followed by the first layout, within this time had an outage.
_LONGEST_OUTAGE = 60 * clock.DAY
_REPLAYED_DAYS = (
    select(replays, layouts.c.created_at)
    .join(layouts, (layouts.c.camera_pk == replays.c.camera_pk) & (layouts.c.version == 1))
    .where(replays.c.camera_pk.in_(bindparam("cameras")))
    .order_by(replays.c.camera_pk, replays.c.day)
)

type Span = tuple[int, int]


def record_replay(connection: Connection, camera_pk: int, times: Sequence[int]) -> set[int]:
    """Records the times of reports, in order. Returns the days that they make the camera count."""
    days = {day: list(group) for day, group in groupby(times, lambda at: at // clock.DAY)}
    before = replayed_spans(connection, [camera_pk])[camera_pk]
    insert = upsert(connection, replays)
    new, old = insert.excluded, replays.c
    widened = {
        "first_at": case((new.first_at < old.first_at, new.first_at), else_=old.first_at),
        "last_at": case((new.last_at > old.last_at, new.last_at), else_=old.last_at),
    }
    connection.execute(
        insert.on_conflict_do_update(index_elements=list(replays.primary_key), set_=widened),
        [
            {"camera_pk": camera_pk, "day": day, "first_at": own[0], "last_at": own[-1]}
            for day, own in days.items()
        ],
    )
    after = replayed_spans(connection, [camera_pk])[camera_pk]
    # What changed lies between the edges that differ, taken in pairs.
    edges = sorted({*chain(*before)} ^ {*chain(*after)})
    return {
        day
        for start, end in batched(edges, 2, strict=True)
        for day in range(start // clock.DAY, end // clock.DAY + 1)
    }


def replayed_spans(connection: Connection, camera_pks: Sequence[int]) -> dict[int, list[Span]]:
    """Returns by camera the spans in which it counts, in order and apart."""
    spans: dict[int, list[Span]] = defaultdict(list)
    days = connection.execute(_REPLAYED_DAYS, {"cameras": camera_pks})
    for camera_pk, group in groupby(days, lambda row: row.camera_pk):
        own, rows = spans[camera_pk], list(group)
        for row, following in zip_longest(rows, rows[1:]):
            joins = own and row.first_at <= own[-1][1]
            start, previous_end = own.pop() if joins else (row.first_at, row.first_at)
            resumes = following.first_at if following else row.created_at
            end = row.last_at + LONGEST_LIFE
            if row.first_at < row.last_at:
                is_outage = resumes - row.last_at <= _LONGEST_OUTAGE
                end = max(row.last_at + clock.DAY, resumes if is_outage else 0)
            own.append((start, max(end, previous_end)))
    return spans
