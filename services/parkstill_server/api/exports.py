"""The columns that every CSV gains, so that it can be read alone or stacked with others.

They are the lot or area, and the local time of each time in UTC. They come last, so a program
that reads columns by position is not upset.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter
from sqlalchemy import Connection, select

from parkstill_server.base.fields import Rows
from parkstill_server.sites.tables import lots


class Subject(NamedTuple):
    """What all the rows of a table are about."""

    column: str
    name: str
    zone: ZoneInfo | None = None
    """None for a lot, whose zone is looked up."""


def added_columns(
    connection: Connection, shape: type, rows: Rows, subject: Subject | None, lot_column: str
) -> dict[str, Sequence[object]]:
    """Returns the columns to add. Where `shape` has `lot_column`, each row names its own lot."""
    fields, times = _fields(shape)
    added: dict[str, Sequence[object]] = {}
    if lot_column in fields:
        zones = _zones(connection, [row[lot_column] for row in rows])
    elif subject:
        added[subject.column] = [subject.name] * len(rows)
        zones = [subject.zone or _zones(connection, [subject.name])[0]] * len(rows)
    else:
        return {}
    local = cache(_local_time)
    for name in times:
        added[f"{name}_local"] = [local(r[name], z) for r, z in zip(rows, zones, strict=True)]
    if "timezone" not in fields:
        added["timezone"] = [zone and zone.key for zone in zones]
    return added


def _zones(connection: Connection, lot_ids: Sequence[str | None]) -> list[ZoneInfo | None]:
    query = select(lots.c.id, lots.c.timezone)
    if len(lot_ids) == 1:
        query = query.where(lots.c.id == lot_ids[0])
    known = {lot_id: ZoneInfo(name) for lot_id, name in connection.execute(query)}
    return [known.get(lot_id) for lot_id in lot_ids]


def _local_time(time: datetime | str | None, zone: ZoneInfo | None) -> str | None:
    """Writes a time as spreadsheets read one, which is with no offset."""
    if time is None or zone is None:
        return None
    moment = datetime.fromisoformat(time) if isinstance(time, str) else time
    return moment.astimezone(zone).isoformat(" ", "seconds")[:19]


@cache
def _fields(shape: type) -> tuple[list[str], list[str]]:
    """Returns the names of a row's fields, and of those that are times."""
    fields: Mapping[str, Any] = TypeAdapter(shape).json_schema(mode="serialization")["properties"]
    times = [
        name
        for name, field in fields.items()
        if any(each.get("format") == "date-time" for each in field.get("anyOf", [field]))
    ]
    return list(fields), times
