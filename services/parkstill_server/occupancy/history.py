"""A lot's occupancy over time."""

from typing import Annotated

import numpy as np
from pydantic import Field
from sqlalchemy import Connection
from typing_extensions import TypedDict

from parkstill_server.occupancy.rollups import lot_totals
from parkstill_server.occupancy.totals import Instants


class Bucket(TypedDict):
    """Counts are mean numbers of spaces: occupied + empty + unknown = capacity."""

    start: Annotated[str, Field(json_schema_extra={"format": "date-time"})]
    end: Annotated[str, Field(json_schema_extra={"format": "date-time"})]
    capacity: float
    occupied: float
    empty: float
    unknown: float
    occupancy_rate: Annotated[
        float | None, Field(description="Occupied time over known time. Null if none is known.")
    ]
    coverage: Annotated[float, Field(description="Known time over all time.")]


class History(TypedDict):
    lot: str
    buckets: list[Bucket]


def history_of(connection: Connection, lot_id: str, edges: Instants) -> History:
    totals = lot_totals(connection, lot_id, edges)
    occupied, empty, capacity = (totals / np.diff(edges)).round(6)
    unknown = (capacity - occupied - empty).clip(0).round(6)
    known = totals[0] + totals[1]
    rates = (totals[0] / known.clip(1)).round(6).astype(object)
    rates[known == 0] = None
    coverage = (known / totals[2].clip(1)).round(6)
    stamps = np.datetime_as_string(edges.astype("datetime64[ms]"), timezone="UTC")
    times = np.char.replace(stamps, ".000Z", "Z")
    columns = (times[:-1], times[1:], capacity, occupied, empty, unknown, rates, coverage)
    names = list(Bucket.__annotations__)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return {"lot": lot_id, "buckets": [dict(zip(names, row, strict=True)) for row in rows]}  # type: ignore[misc]
