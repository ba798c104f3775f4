"""Finding, adding and locking cameras."""

from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, select, update

from parkstill_core.wire.protocol import CameraState
from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.base.errors import ConflictError, NotFoundError
from parkstill_server.sites.tables import cameras, lots, releases


class Camera(NamedTuple):
    pk: int
    id: str
    lot_id: str
    state: str
    days: int
    layout_version: int | None
    release: int | None
    onboarding_since: int
    retraining_from: str | None
    timezone: str
    model_sha256: str | None

    @property
    def runs_student(self) -> bool:
        """Also while a live camera retrains, which takes no new frames."""
        retraining = self.state == CameraState.TRAINING and self.retraining_from == CameraState.LIVE
        return self.state == CameraState.LIVE or retraining

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


CAMERAS = (
    select(*cameras.c[Camera._fields[:-2]], lots.c.timezone, releases.c.sha256)
    .join_from(cameras, lots)
    .outerjoin(
        releases, (releases.c.camera_pk == cameras.c.pk) & (releases.c.number == cameras.c.release)
    )
    .where(cameras.c.deleted_at.is_(None))
)


def get_camera(connection: Connection, camera_id: str) -> Camera:
    row = connection.execute(CAMERAS.where(cameras.c.id == camera_id)).first()
    if row is None:
        raise NotFoundError(f"there is no camera {camera_id!r}")
    return Camera._make(row)


def camera_by_pk(connection: Connection, camera_pk: int) -> Camera:
    row = connection.execute(CAMERAS.where(cameras.c.pk == camera_pk)).first()
    if row is None:
        raise NotFoundError("the camera was deleted")
    return Camera._make(row)


def lock_camera(connection: Connection, camera_pk: int) -> Camera:
    """Locks the camera, and returns it as it is now.

    Whatever changes a camera or its data takes this lock first.
    """
    connection.execute(
        select(cameras.c.pk).where(cameras.c.pk == camera_pk).with_for_update(key_share=True)
    )
    return camera_by_pk(connection, camera_pk)


def change_camera(connection: Connection, camera_pk: int, **values: Any) -> None:
    connection.execute(update(cameras).where(cameras.c.pk == camera_pk).values(values))


def add_camera(connection: Connection, camera_id: str, lot_id: str, days: int) -> int:
    insert = upsert(connection, cameras).values(
        id=camera_id,
        lot_id=lot_id,
        days=days,
        state=CameraState.NEEDS_LAYOUT,
        onboarding_since=clock.now(),
    )
    camera_pk: int | None = connection.scalar(
        insert.on_conflict_do_nothing().returning(cameras.c.pk)
    )
    if camera_pk is None:
        raise ConflictError(f"camera {camera_id!r} already exists")
    return camera_pk
