"""Which view of the camera each layout belongs to.

Saving a layout must not vouch for a view that nobody saw. So a layout keeps the view of the one
before it, unless it was drawn again or is said to fit a new one.
"""

from typing import Any

from sqlalchemy import Connection, Row, select, update

from parkstill_core.layouts.changes import is_redrawn
from parkstill_core.layouts.layout import Layout
from parkstill_core.layouts.matching import match_spaces
from parkstill_core.pipeline import view_state
from parkstill_core.view.monitor import ViewMonitor
from parkstill_core.wire.protocol import LayoutView
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.errors import ConflictError, NotFoundError
from parkstill_server.learning.camera_overview import overview_of
from parkstill_server.learning.stored_frames import (
    fresh_picture,
    get_frame,
    latest_frame,
    mask_frames_left_whole,
    pixels_of,
)
from parkstill_server.learning.stored_views import forget_views
from parkstill_server.occupancy.entries import IS_LATEST
from parkstill_server.occupancy.tables import reports
from parkstill_server.sites.cameras import Camera, Origin, lock_camera
from parkstill_server.sites.layouts import set_layout
from parkstill_server.sites.tables import cameras, layouts

_SAME_PLACE = 0.5  # Intersection over union.


def save_layout(
    backend: Backend,
    camera: Camera,
    layout: Layout,
    new_view: bool,
    frame_id: int | None,
    origin: Origin = Origin.DRAWN,
) -> int:
    """Stores a layout that was drawn on the frame `frame_id`, if any, and returns its version."""
    with backend.database.read() as connection:
        shown = _shown(backend, connection, camera, layout, frame_id)
        faults = {fault.code for fault in overview_of(connection, camera).faults}
        can_see = shown.has_reference if shown else "blind" not in faults
        is_seen = new_view or frame_id or fresh_picture(connection, camera)
        if origin is Origin.DRAWN and camera.layout_version and not is_seen:
            old = backend.layouts.layout(connection, camera.pk, camera.layout_version)
            if _is_traced(old, layout):
                if "moved" in faults:
                    raise ConflictError(
                        f"camera {camera.id} has moved, and these spaces lie where its old ones "
                        "did: draw them on a fresh picture, or say that they fit (They fit, "
                        "--new-view or new_view=true)"
                    )
                can_see &= _is_seeing(connection, camera)
    with backend.database.write() as connection:
        before = lock_camera(connection, camera.pk).layout_version
        version = set_layout(connection, camera.pk, layout, new_view, origin)
        if origin is not Origin.FOUND:
            mask_frames_left_whole(connection, camera.pk)
        if version == before:
            return version
        row = update(layouts).where(layouts.c.camera_pk == camera.pk, layouts.c.version == version)
        if before:
            old = backend.layouts.layout(connection, camera.pk, before)
            # Better outlines for found spaces come from the same view.
            is_new = origin is Origin.DRAWN and (new_view or is_redrawn(old, layout))
            if not (can_see and is_new):
                since = view_of(connection, camera.pk, before).since
                connection.execute(row.values(view_since=since))
                return version
        if shown and can_see:
            connection.execute(row.values(view=shown.save()))
            forget_views(connection, camera.pk)
    return version


def view_of(connection: Connection, camera_pk: int, version: int) -> LayoutView:
    own = layouts.c.camera_pk == camera_pk
    row = connection.execute(select(layouts.c.view_since).where(own, layouts.c.version == version))
    if (found := row.first()) is None:
        raise NotFoundError(f"the camera has no layout version {version}")
    since = found.view_since or version
    reference = connection.scalar(select(layouts.c.view).where(own, layouts.c.version == since))
    return LayoutView(since=since, reference=reference)


def saved_pipeline(
    connection: Connection, camera_pk: int, version: int, last: Row[*tuple[Any, ...]] | None
) -> bytes | None:
    """What a pipeline for that layout starts from. `last` is the camera's row of view monitors."""
    if last and last.layout_version == version:
        return bytes(last.memory)
    view = view_of(connection, camera_pk, version)
    return view_state(last.memory) if last and last.layout_version >= view.since else view.reference


def _is_traced(old: Layout, layout: Layout) -> bool:
    """Whether the spaces were drawn again where they were, as on a picture of the old view."""
    fewer = min(len(old.spaces), len(layout.spaces))
    return is_redrawn(old, layout) and 2 * len(match_spaces(old, layout, _SAME_PLACE)) > fewer


def _is_seeing(connection: Connection, camera: Camera) -> bool:
    """Whether it reads its spaces now. If not, it may have been turned with nobody the wiser."""
    query = select(*reports.c["observed_at", "life_seconds", "occupied", "empty"])
    last = connection.execute(query.where(IS_LATEST, cameras.c.pk == camera.pk)).first()
    if last is None or not (last.occupied or last.empty):
        return False
    return bool(clock.now() < last.observed_at + last.life_seconds * clock.SECOND)


def _shown(
    backend: Backend, connection: Connection, camera: Camera, layout: Layout, frame_id: int | None
) -> ViewMonitor | None:
    """A monitor that has seen the frame, or else the fresh picture, or else the newest frame.

    None if there is no such picture.
    """
    try:
        if frame_id is not None:
            frame = get_frame(connection, camera, frame_id)
        elif picture := fresh_picture(connection, camera):
            frame = picture
        elif camera.runs_student:
            return None  # Its stored frames may be weeks old.
        else:
            frame = latest_frame(connection, camera)
        pixels = pixels_of(backend, camera, frame)
    except NotFoundError:
        # A named frame that has expired was still what the operator saw, and not today's view.
        return None if frame_id is None else ViewMonitor(layout)
    monitor = ViewMonitor(layout)
    monitor.inspect(pixels, clock.moment(frame.captured_at))
    return monitor
