"""The crops that wait for a person, who is shown nothing of what the models said."""

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, func, select, update

from parkstill_core.layouts.layout import Layout, Point
from parkstill_core.media.images import Pixels
from parkstill_core.wire.crops import CROP_SIDE
from parkstill_server.backend import Backend
from parkstill_server.base.errors import NotFoundError
from parkstill_server.learning.frame_files import pixels_if_stored
from parkstill_server.learning.tables import Stage
from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.tables import cameras
from parkstill_server.spot_checks.sheet_files import SheetRow, is_kept
from parkstill_server.spot_checks.tables import IS_ITS_SHEET, Mark, crop_sheets, spot_checks

_PICTURED = crop_sheets.join(spot_checks, IS_ITS_SHEET).join(
    cameras, cameras.c.pk == crop_sheets.c.camera_pk
)


class UnmarkedCheck(BaseModel):
    """It has no time and no space id, by which the answer could be looked up."""

    id: int
    camera: str
    points: list[Point] = Field(description="The space in its picture, from 0 to 1.")


class MarkingQueue(BaseModel):
    waiting: int = Field(description="All that wait, of which `checks` are the next.")
    checks: list[UnmarkedCheck]


def count_unmarked(connection: Connection, of_cameras: ColumnElement[bool]) -> int:
    query = select(func.count()).select_from(_PICTURED).where(_is_unmarked(), of_cameras)
    return connection.execute(query).scalar_one()


def marking_queue(
    connection: Connection, of_cameras: ColumnElement[bool], limit: int
) -> MarkingQueue:
    order = spot_checks.c["turn", "id"]
    # The ids first, since an index alone gives those.
    unmarked = select(spot_checks.c.id).select_from(_PICTURED).where(_is_unmarked(), of_cameras)
    next_ids = connection.scalars(unmarked.order_by(*order).limit(limit)).all()
    rows = connection.execute(
        select(*spot_checks.c["id", "place"], cameras.c.id.label("camera"), crop_sheets.c.layout)
        .select_from(_PICTURED)
        .where(spot_checks.c.id.in_(next_ids))
        .order_by(*order)
    ).all()
    checks = []
    for row in rows:
        outline = Layout.model_validate_json(row.layout).spaces[row.place].polygon / CROP_SIDE
        outline[:, 0] -= row.place
        checks.append(UnmarkedCheck(id=row.id, camera=row.camera, points=outline.round(4).tolist()))
    return MarkingQueue(waiting=count_unmarked(connection, of_cameras), checks=checks)


def find_check(connection: Connection, camera: Camera, check_id: int) -> SheetRow:
    """Finds a check whose picture is still kept."""
    row = connection.execute(
        select(*crop_sheets.c["key", "taken_at"], spot_checks.c.place)
        .select_from(_PICTURED)
        .where(spot_checks.c.id == check_id, spot_checks.c.camera_pk == camera.pk, is_kept())
    ).first()
    if row is None:
        raise NotFoundError(f"camera {camera.id} has no spot check {check_id}: it may have expired")
    return row


def crop_of(backend: Backend, camera: Camera, check: SheetRow) -> Pixels:
    if (sheet := pixels_if_stored(backend, camera, check.key)) is None:
        raise NotFoundError("the crop's file is missing from the store, or is damaged")
    return sheet[:, check.place * CROP_SIDE : (check.place + 1) * CROP_SIDE]


def set_mark(connection: Connection, camera: Camera, check_id: int, mark: Mark | None) -> None:
    find_check(connection, camera, check_id)
    connection.execute(update(spot_checks).where(spot_checks.c.id == check_id).values(mark=mark))


def _is_unmarked() -> ColumnElement[bool]:
    is_readable = crop_sheets.c.stage != Stage.UNUSABLE
    return spot_checks.c.mark.is_(None) & is_kept() & is_readable & cameras.c.deleted_at.is_(None)
