"""What a camera may send: its blackout areas, erased periods, samples and a fresh picture."""

import json
from collections.abc import Sequence

from sqlalchemy import Connection, Update, update

from parkstill_core.errors import InputError
from parkstill_core.layouts.layout import Area
from parkstill_server.base import clock
from parkstill_server.sites.cameras import Camera, Origin
from parkstill_server.sites.tables import cameras

MASKS_ALL = cameras.c.layout_version.is_not(None) & (
    (cameras.c.layout_origin != Origin.FOUND)
    | cameras.c.release.is_not(None)
    | cameras.c.finding_ended
)
"""`Camera.masks_all` as a condition."""
_ERASED_PERIODS_KEPT = 100


def write_blackout(connection: Connection, camera_pk: int, areas: Sequence[Area]) -> None:
    connection.execute(_update(camera_pk).values(blackout=json.dumps(areas) if areas else None))


def add_erased_period(connection: Connection, camera: Camera, start: int, end: int) -> None:
    """Notes the part of a period that is past, so that what arrives from it later is refused."""
    if start < (end := min(end, clock.now())):
        periods = json.dumps([*camera.privacy.erased, (start, end)][-_ERASED_PERIODS_KEPT:])
        connection.execute(_update(camera.pk).values(erased_periods=periods))


def is_erased(camera: Camera, taken_at: int) -> bool:
    return any(start <= taken_at < end for start, end in camera.privacy.erased)


def refuse_erased(camera: Camera, taken_at: int) -> None:
    if is_erased(camera, taken_at):
        raise InputError(f"an operator has erased camera {camera.id}'s pictures of that time")


def write_picture_request(connection: Connection, camera_pk: int, asked_at: int | None) -> None:
    """Opens a request for a fresh picture, or with None closes it."""
    connection.execute(_update(camera_pk).values(picture_asked_at=asked_at))


def end_finding(connection: Connection, camera_pk: int) -> None:
    """Records that no more of the camera's frames will be looked at for spaces."""
    connection.execute(_update(camera_pk).values(finding_ended=True))


def _update(camera_pk: int) -> Update:
    return update(cameras).where(cameras.c.pk == camera_pk)
