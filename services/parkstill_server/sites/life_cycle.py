"""Every step of a camera's life, from adding it to deleting it. Nothing else writes its phase.

Each step locks the camera and decides from its row, so a caller's stale copy can do no harm.
"""

from sqlalchemy import Connection, Update, func, select, update

from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.base.errors import ConflictError, NotFoundError
from parkstill_server.sites.cameras import Origin, lock_camera
from parkstill_server.sites.phases import (
    LIVE,
    NEEDS_LAYOUT,
    ONBOARDING,
    TRAINING,
    Learning,
    Phase,
    Serving,
)
from parkstill_server.sites.tables import cameras, releases


def add_camera(
    connection: Connection, camera_id: str, lot_id: str, days: int, name: str | None = None
) -> int:
    """Adds a camera that waits for its layout, and returns its primary key."""
    insert = upsert(connection, cameras).values(
        id=camera_id,
        name=name,
        lot_id=lot_id,
        days=days,
        state=NEEDS_LAYOUT.state,
        onboarding_since=clock.now(),
        added_at=clock.now(),
    )
    camera_pk: int | None = connection.scalar(
        insert.on_conflict_do_nothing().returning(cameras.c.pk)
    )
    if camera_pk is None:
        raise ConflictError(f"camera {camera_id!r} already exists")
    return camera_pk


def adopt_layout(connection: Connection, camera_pk: int, version: int, origin: Origin) -> None:
    """Makes a stored layout the current one. Only a camera's first layout starts its onboarding."""
    camera = lock_camera(connection, camera_pk)
    if camera.has_checked_layout and origin is not Origin.DRAWN:
        raise ConflictError(
            f"camera {camera.id} has spaces that an operator saved, and found ones replace none"
        )
    phase = camera.phase if camera.layout_version else ONBOARDING
    change = _enter(camera_pk, phase).values(layout_version=version, layout_origin=origin)
    connection.execute(change)


def set_training_due(connection: Connection, camera_pk: int, due: bool) -> None:
    """Moves an onboarding camera between collecting days and training on them."""
    if lock_camera(connection, camera_pk).phase in (ONBOARDING, TRAINING):
        connection.execute(_enter(camera_pk, TRAINING if due else ONBOARDING))


def begin_retraining(connection: Connection, camera_pk: int) -> None:
    """Makes a training due now. Whatever serves the camera goes on serving it."""
    camera = lock_camera(connection, camera_pk)
    if camera.phase == NEEDS_LAYOUT:
        raise ConflictError(f"camera {camera.id} has no layout yet")
    if camera.phase.is_training:
        raise ConflictError(f"camera {camera.id} is training already")
    connection.execute(_enter(camera_pk, Phase(camera.phase.serving, Learning.RETRAINING)))


def end_retraining(connection: Connection, camera_pk: int) -> None:
    """Puts a retraining camera back as it was, so that a live one stays live on a refusal."""
    camera = lock_camera(connection, camera_pk)
    if camera.phase.learning is Learning.RETRAINING:
        connection.execute(_enter(camera_pk, LIVE if camera.runs_student else ONBOARDING))


def go_live(connection: Connection, camera_pk: int, release: int) -> None:
    """Has one of the camera's releases serve it, and ends any onboarding or training.

    The labels and corrections that the release learnt from count again, and so do its answers.
    """
    camera = lock_camera(connection, camera_pk)
    known = select(releases).where(releases.c.camera_pk == camera_pk, releases.c.number == release)
    if (chosen := connection.execute(known).first()) is None:
        raise NotFoundError(f"camera {camera.id} has no release {release}")
    change = _enter(camera_pk, LIVE).values(
        release=release,
        onboarding_since=chosen.onboarding_since,
        withheld_model=func.nullif(cameras.c.withheld_model, chosen.sha256),
    )
    if camera.phase.serving is not Serving.RELEASE:
        # Frames expire by this date, which a change of release must not put off.
        change = change.values(live_since=clock.now())
    connection.execute(change)


def reopen(connection: Connection, camera_pk: int) -> None:
    """Hands the camera back to the teacher, and counts its days afresh. It keeps its releases."""
    if lock_camera(connection, camera_pk).phase != NEEDS_LAYOUT:
        connection.execute(_enter(camera_pk, ONBOARDING).values(onboarding_since=clock.now()))


def mark_deleted(connection: Connection, camera_pk: int) -> None:
    """Retires the camera and frees its id. Its row stays for the lot's history."""
    camera = lock_camera(connection, camera_pk)
    connection.execute(
        update(cameras)
        .where(cameras.c.pk == camera_pk)
        .values(id=None, former_id=camera.id, deleted_at=clock.now(), review_at=None)
    )


def _enter(camera_pk: int, phase: Phase) -> Update:
    state, retraining_from = phase.columns
    return (
        update(cameras)
        .where(cameras.c.pk == camera_pk)
        .values(state=state, retraining_from=retraining_from)
    )
