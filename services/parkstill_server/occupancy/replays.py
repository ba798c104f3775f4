"""When a camera counts towards its lot's capacity, before it was given its first layout.

Replayed footage dates from then, and so does a report from a clock that was never set. Each such
report makes its camera count for a day: long enough to show a replay's nights as unseen, while the
years between a stray report and the present stay as they were.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from sqlalchemy import Connection, case, select

from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.occupancy.tables import replays

type Span = tuple[int, int]


def record_replay(connection: Connection, camera_pk: int, times: Sequence[int]) -> set[int]:
    """Records the times of reports, in order. Returns the days that they make the camera count."""
    days = {day: list(group) for day, group in groupby(times, lambda at: at // clock.DAY)}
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
    return {day + ahead for day in days for ahead in (0, 1)}


def replayed_spans(connection: Connection, camera_pks: Sequence[int]) -> dict[int, list[Span]]:
    """Returns by camera the spans in which it counts, in order and apart."""
    spans: dict[int, list[Span]] = defaultdict(list)
    query = select(replays).where(replays.c.camera_pk.in_(camera_pks)).order_by(replays.c.day)
    for row in connection.execute(query):
        own = spans[row.camera_pk]
        start = own.pop()[0] if own and row.first_at <= own[-1][1] else row.first_at
        own.append((start, row.last_at + clock.DAY))
    return spans
