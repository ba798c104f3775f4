"""Published lots' forecasts, made ahead by a job, so that a whole city is read in one query."""

from collections.abc import Sequence
from typing import Annotated, TypedDict

import numpy as np
from pydantic import Field
from sqlalchemy import Connection, bindparam, case, func, select

from parkstill_server.base import clock
from parkstill_server.base.database import Database, replacing
from parkstill_server.base.fields import example
from parkstill_server.forecasts.grid import STEP
from parkstill_server.forecasts.lot_forecast import MAX_HOURS, Step, forecast_of
from parkstill_server.forecasts.tables import forecasts
from parkstill_server.occupancy.space_settings import Kind
from parkstill_server.sites.lots import get_lot
from parkstill_server.sites.tables import lots

_REMADE_AFTER = 15 * clock.MINUTE
# Finding that there is too little history is cheap, and an import may end it at any time.
_RETRIED_AFTER = 2 * clock.MINUTE
_USABLE_HOURS = 2
_STORED = np.dtype("<f4")
_USABLE = select(forecasts).where(
    forecasts.c.lot_id.in_(bindparam("lots")),
    forecasts.c.made_at > bindparam("since"),
    forecasts.c.steps.is_not(None),
)


@example(free=5, low=1, high=8, chance_of_space=0.96)
class FreeSpaces(TypedDict):
    free: int
    low: Annotated[int, Field(description="Four times in five, it is from `low` to `high`.")]
    high: int
    chance_of_space: float


def store_a_forecast(database: Database) -> bool:
    """Makes the forecast of the published lot that has waited longest. False if none is due."""
    now = clock.now()
    wait = case((forecasts.c.steps.is_(None), _RETRIED_AFTER), else_=_REMADE_AFTER)
    due_at = func.coalesce(forecasts.c.made_at + wait, 0)
    query = select(lots.c.id).outerjoin(forecasts).where(lots.c.published, due_at <= now)
    with database.read() as connection:
        lot_id = connection.scalar(query.order_by(due_at).limit(1))
        if lot_id is None:
            return False
        lot, hours = get_lot(connection, lot_id), MAX_HOURS + _USABLE_HOURS
        # A loading bay that is always free must not promise a space. A lot may have no other kind.
        steps = (
            forecast_of(connection, lot, now, hours, Kind.STANDARD)["steps"]
            or forecast_of(connection, lot, now, hours, None)["steps"]
        )
    with database.write() as connection:
        # The lot may have been deleted meanwhile.
        if connection.scalar(select(lots.c.id).where(lots.c.id == lot_id)):
            row = {"lot_id": lot_id, "made_at": now, "steps": _pack(steps) or None}
            connection.execute(replacing(connection, forecasts), row)
    return True


def _pack(steps: Sequence[Step]) -> bytes:
    """Packs the fields of `FreeSpaces` for each step. They are NaN where it cannot be told."""
    rows = [
        [*(step["capacity"] - step[name] for name in ("occupied", "high", "low")), chance]
        if step["is_open"] and (chance := step["chance_of_space"]) is not None
        else [np.nan] * 4
        for step in steps
    ]
    return np.array(rows, _STORED).tobytes()


def free_spaces_at(
    connection: Connection, lot_ids: Sequence[str], at: int
) -> dict[str, FreeSpaces]:
    """Returns the lots' forecasts for a moment in the next day, less those that have none."""
    since = clock.now() - _USABLE_HOURS * clock.HOUR
    rows = connection.execute(_USABLE, {"lots": lot_ids, "since": since}).all()
    if not rows:
        return {}
    ids, made_at, packed = zip(*rows, strict=True)
    steps = np.frombuffer(b"".join(packed), _STORED).reshape(len(rows), -1, 4)
    place = ((at - np.array(made_at)) / STEP - 1).clip(0, steps.shape[1] - 1)
    before, after = (
        steps[np.arange(len(rows)), side(place).astype(int)] for side in (np.floor, np.ceil)
    )
    between = before + (after - before) * (place % 1)[:, None]
    # At the edge of the hours that are known, the one known step stands.
    values = np.where(np.isnan(between), np.fmax(before, after), between).tolist()
    return {
        lot_id: {
            "free": round(free),
            "low": round(low),
            "high": round(high),
            "chance_of_space": round(chance, 2),
        }
        for lot_id, (free, low, high, chance) in zip(ids, values, strict=True)
        if chance >= 0  # NaN is not.
    }
