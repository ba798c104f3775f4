"""What is known of a lot's spaces now."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection, bindparam, select

from parkstill_core.status import Status
from parkstill_server import clock
from parkstill_server.cameras.layouts import LayoutCache
from parkstill_server.cameras.tables import cameras
from parkstill_server.lots.lots import get_lot
from parkstill_server.occupancy.entries import (
    ENTRY_COLUMNS,
    IS_LATEST,
    STATUSES,
    Cells,
    Entry,
    Positions,
)
from parkstill_server.occupancy.tables import reports
from parkstill_server.web.fields import Moment

_VIEWS = (
    select(*ENTRY_COLUMNS, cameras.c.pk, cameras.c.id, cameras.c.layout_version.label("current"))
    .outerjoin_from(cameras, reports, IS_LATEST)
    .where(
        cameras.c.lot_id == bindparam("lot_id"),
        cameras.c.deleted_at.is_(None),
        cameras.c.layout_version.is_not(None),
    )
    .order_by(cameras.c.id)
)


class Occupancy(BaseModel):
    """Always: occupied + empty + unknown = capacity."""

    lot: str
    capacity: int
    occupied: int
    empty: int
    unknown: int
    updated_at: Moment | None = Field(description="When the newest status was captured.")


class SpaceStatus(BaseModel):
    camera: str
    space_id: str
    status: Status
    observed_at: Moment | None


class _View(NamedTuple):
    camera_id: str
    positions: Positions
    codes: Cells
    observed_at: int | None


def occupancy_of(connection: Connection, layouts: LayoutCache, lot_id: str) -> Occupancy:
    views = _views(connection, layouts, lot_id)
    counts = sum((np.bincount(view.codes, minlength=3) for view in views), np.zeros(3, int))
    return Occupancy(
        lot=lot_id,
        capacity=counts.sum(),
        updated_at=max((view.observed_at for view in views if view.observed_at), default=None),
        **dict(zip(STATUSES, counts.tolist(), strict=True)),
    )


def spaces_of(connection: Connection, layouts: LayoutCache, lot_id: str) -> list[SpaceStatus]:
    return [
        SpaceStatus(
            camera=view.camera_id,
            space_id=space_id,
            status=STATUSES[code],
            observed_at=view.observed_at,
        )
        for view in _views(connection, layouts, lot_id)
        for space_id, code in zip(view.positions, view.codes.tolist(), strict=True)
    ]


def _views(connection: Connection, layouts: LayoutCache, lot_id: str) -> list[_View]:
    """Each camera's current spaces, as its newest report has them while that holds."""
    views = []
    for row in connection.execute(_VIEWS, {"lot_id": lot_id}).all():
        positions = layouts.positions(connection, row.pk, row.current)
        entry = Entry.of_row(row)
        if row.observed_at is not None and clock.now() < entry.expires_at:
            own = layouts.positions(connection, row.pk, entry.layout_version)
            codes = entry.statuses(own, positions)
        else:
            codes = np.zeros(len(positions), np.uint8)
        views.append(_View(row.id, positions, codes, row.observed_at))
    if not views:
        get_lot(connection, lot_id)
    return views
