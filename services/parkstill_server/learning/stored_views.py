"""Takes blackout areas and erased periods out of the stored views of a camera."""

from sqlalchemy import Connection, select, update

from parkstill_core.pipeline import view_state
from parkstill_core.privacy.regions import shown_in_thumbnail
from parkstill_core.view.reference import Reference
from parkstill_server.learning.tables import view_monitors
from parkstill_server.sites.cameras import camera_by_pk
from parkstill_server.sites.tables import layouts


def forget_views(connection: Connection, camera_pk: int) -> None:
    """Rewrites each layout's view, and the labelling job's. The caller holds the camera's lock."""
    privacy = camera_by_pk(connection, camera_pk).privacy
    shown = shown_in_thumbnail(privacy.blackout)
    columns = layouts.c["view", "version"], view_monitors.c["memory", "layout_version"]
    for view, version in columns:
        own = (view.table.c.camera_pk == camera_pk) & view.is_not(None)
        for saved, number in connection.execute(select(view, version).where(own)).all():
            reference = Reference.load(view_state(saved))
            reference.forget(shown, privacy.erased)
            row = update(view.table).where(own, version == number)
            connection.execute(row.values({view: reference.save()}))
