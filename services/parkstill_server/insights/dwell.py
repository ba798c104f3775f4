"""How long people stay, and how often a space changes hands."""

from typing import Annotated

import numpy as np
from pydantic import Field
from sqlalchemy import Connection

from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.insights.patterns import RANGE_EXAMPLE, LotRange, lot_range
from parkstill_server.insights.sessions import Stays
from parkstill_server.insights.stay_totals import BIN_MINUTES, DwellBin, dwell_bins
from parkstill_server.occupancy.history import Coverage, rates_of
from parkstill_server.occupancy.totals import reports_of, totals_of
from parkstill_server.sites.lots import Lot

Minutes = Annotated[float | None, Field(description="Of complete sessions. Null with none.")]


@example(
    **RANGE_EXAMPLE,
    sessions=52,
    complete=48,
    cut_by_outage=4,
    arrivals=50,
    mean_minutes=88.5,
    median_minutes=85,
    p90_minutes=115,
    turnover=1.33,
    coverage=0.94,
    interval_seconds=300,
    note="Reports are about 5 min apart. A shorter stay may be missed.",
    bins=[{"from_minutes": 60, "to_minutes": 120, "sessions": 48}],
)
class Dwell(LotRange):
    sessions: int
    complete: Annotated[int, Field(description="Both the arrival and the departure were seen.")]
    cut_by_outage: int
    arrivals: int
    mean_minutes: Minutes
    median_minutes: Minutes
    p90_minutes: Minutes
    turnover: Annotated[float | None, Field(description="Arrivals per space in 24 known hours.")]
    coverage: Coverage
    interval_seconds: Annotated[
        float | None, Field(description="The usual time between the slowest camera's reports.")
    ]
    note: Annotated[str, Field(description="What these figures cannot see.")]
    bins: list[DwellBin]


def dwell_of(connection: Connection, lot: Lot, start: int, end: int) -> Dwell:
    stays = Stays.between(reports_of(connection, lot.id), start, end)
    totals = totals_of(stays.changes, np.array([start, end]))
    known_days = float(totals[:2].sum()) / clock.DAY
    minutes, arrivals = stays.minutes[stays.complete], int(stays.arrived.sum())
    mean = median = p90 = None
    if len(minutes):
        mean, median, p90 = np.round(
            [minutes.mean(), *np.percentile(minutes, [50, 90])], 3
        ).tolist()
    counts = np.histogram(minutes, [*BIN_MINUTES, np.inf])[0].tolist()
    return {
        **lot_range(lot, start, end),
        "sessions": len(stays.start),
        "complete": len(minutes),
        "cut_by_outage": int(stays.cut_by_outage.sum()),
        "arrivals": arrivals,
        "mean_minutes": mean,
        "median_minutes": median,
        "p90_minutes": p90,
        "turnover": round(arrivals / known_days, 3) if known_days else None,
        "coverage": float(rates_of(totals)[1][0]),
        "interval_seconds": stays.changes.interval,
        "note": _blind_spots(stays.changes.interval),
        "bins": dwell_bins(counts),
    }


def _blind_spots(interval: float | None) -> str:
    if interval is None:
        return "There are too few reports in this range to tell how long cars stay."
    length = f"{interval:.3g} s" if interval < 120 else f"{interval / 60:.0f} min"
    return (
        f"Reports are about {length} apart. A shorter stay may be missed, and two cars that swap "
        "between reports count as one stay. Sessions cut by an outage are left out of the times."
    )
