"""A lot's occupancy over time."""

from typing import Annotated, TypedDict

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import Connection

from parkstill_server.base.fields import example
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.lot_totals import lot_totals
from parkstill_server.occupancy.totals import Totals

Rate = Annotated[
    float | None, Field(description="Occupied time over known time. Null if none is known.")
]
Coverage = Annotated[float, Field(description="Known time over all the time of open spaces.")]
ClosedShare = Annotated[float, Field(description="Closed time over the time of all spaces.")]


BUCKET_EXAMPLE = {
    "start": "2026-03-02T08:00:00Z",
    "end": "2026-03-02T09:00:00Z",
    "capacity": 40,
    "occupied": 27,
    "empty": 3,
    "unknown": 10,
    "occupancy_rate": 0.9,
    "coverage": 0.75,
    "closed": 4,
}


@example(**BUCKET_EXAMPLE)
class Bucket(TypedDict):
    """One step of a history, in mean numbers of spaces: occupied + empty + unknown = capacity."""

    start: Annotated[str, Field(json_schema_extra={"format": "date-time"})]
    end: Annotated[str, Field(json_schema_extra={"format": "date-time"})]
    capacity: float
    occupied: float
    empty: float
    unknown: float
    occupancy_rate: Rate
    coverage: Coverage
    closed: Annotated[float, Field(description="Outside the capacity.")]


@example(lot="station", buckets=[BUCKET_EXAMPLE])
class History(TypedDict):
    lot: str
    buckets: list[Bucket]


def rates_of(totals: Totals) -> tuple[NDArray[np.object_], NDArray[np.float64]]:
    """Returns each bucket's occupancy rate (None where nothing is known) and its coverage."""
    known = totals[0] + totals[1]
    rates = (totals[0] / known.clip(1)).round(6).astype(object)
    rates[known == 0] = None
    return rates, (known / totals[2].clip(1)).round(6)


def history_of(connection: Connection, lot_id: str, edges: Instants) -> History:
    return {"lot": lot_id, "buckets": buckets_from(*lot_totals(connection, lot_id, edges), edges)}


def buckets_from(totals: Totals, closed_time: NDArray[np.int64], edges: Instants) -> list[Bucket]:
    occupied, empty, capacity = (totals / np.diff(edges)).round(6)
    unknown = (capacity - occupied - empty).clip(0).round(6)
    rates, coverage = rates_of(totals)
    closed = (closed_time / np.diff(edges)).round(6)
    stamps = np.datetime_as_string(edges.astype("datetime64[ms]"), timezone="UTC")
    times = np.char.replace(stamps, ".000Z", "Z")
    columns = (times[:-1], times[1:], capacity, occupied, empty, unknown, rates, coverage, closed)
    names = list(Bucket.__annotations__)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]  # type: ignore[misc]
