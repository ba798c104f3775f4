"""Starting to find spaces again, for a camera that was aimed elsewhere before it had any."""

from collections.abc import Iterable

import numpy as np
from sqlalchemy import Connection, delete, update

from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels
from parkstill_core.view.monitor import ViewMonitor
from parkstill_core.view.movement import MAX_SLIP
from parkstill_server.base import clock
from parkstill_server.base.errors import ConflictError
from parkstill_server.finding.proposals import write_fields
from parkstill_server.finding.tables import looks
from parkstill_server.learning.tables import Stage, frames
from parkstill_server.sites.cameras import lock_camera

# One frame that looks different may be torn, or show a lorry.
_LASTING_FRAMES = 2


def start_of_new_view(layout: Layout, shots: Iterable[tuple[int, Pixels]]) -> int | None:
    """Returns when the camera left its first view for good, if it did. `shots` are in order.

    A shift that the view check would follow counts too, since it puts each space in two places.
    """
    monitor = ViewMonitor(layout)
    sides = [np.ptp(space.polygon, axis=0).min() for space in layout.spaces]
    slip = MAX_SLIP * np.median(sides)
    elsewhere: list[int] = []
    for at, pixels in shots:
        view = monitor.inspect(pixels, clock.moment(at))
        if view.fault and view.fault.code == "blind":
            continue
        is_elsewhere = view.fault or np.hypot(*view.shift) > slip
        elsewhere = [*elsewhere, at] if is_elsewhere else []
    return elsewhere[0] if len(elsewhere) >= _LASTING_FRAMES else None


def leave_view(connection: Connection, camera_pk: int, before: int) -> None:
    """Keeps the frames from before a time out of finding and training.

    They stay stored, since the camera may only have seemed to move.
    """
    _drop_view(connection, camera_pk, before, Stage.OLD_VIEW)


def start_again(connection: Connection, camera_pk: int) -> None:
    """Erases all the frames so far and the ignored areas, on an operator's word."""
    _drop_view(connection, camera_pk, None, Stage.ERASING)
    write_fields(connection, camera_pk, ignored_areas=[])


def _drop_view(connection: Connection, camera_pk: int, before: int | None, stage: Stage) -> None:
    camera = lock_camera(connection, camera_pk)
    if camera.layout_version:
        raise ConflictError(
            f"camera {camera.id} has spaces already: use Find spaces in the editor, "
            "which keeps their ids and history"
        )
    old_looks = delete(looks).where(looks.c.camera_pk == camera_pk)
    old_frames = update(frames).where(
        frames.c.camera_pk == camera_pk, frames.c.stage.in_([Stage.WAITING, Stage.OLD_VIEW])
    )
    if before is not None:
        old_looks = old_looks.where(looks.c.captured_at < before)
        old_frames = old_frames.where(frames.c.captured_at < before)
    connection.execute(old_looks)
    connection.execute(old_frames.values(stage=stage))
    write_fields(connection, camera_pk, document=None)
