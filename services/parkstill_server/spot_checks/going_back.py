"""Putting a camera back on its earlier release when the old look returns, as after snow."""

from datetime import timedelta

from sqlalchemy import Connection, select, update

from parkstill_learning.gate.succession import why_plainly_better
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.learning.releases import read_model
from parkstill_server.learning.training_records import training_of
from parkstill_server.sites.cameras import Camera, lock_camera
from parkstill_server.sites.life_cycle import go_live
from parkstill_server.sites.phases import LIVE
from parkstill_server.sites.tables import releases
from parkstill_server.spot_checks.labelled_crops import LabelledCrops
from parkstill_server.spot_checks.retraining import latest_retraining, newest_day
from parkstill_server.spot_checks.tables import Outcome, check_states, retrainings, spot_checks

_DAYS_COMPARED = 2


def go_back_if_better(backend: Backend, camera: Camera) -> None:
    """Tries the release that an automatic one replaced on the newest checks.

    It needs no new crop, so it waits neither for agreement to fall nor for the pause to end.
    """
    with backend.database.read() as connection:
        if (earlier := _replaced_release(connection, camera)) is None:
            return
        since = newest_day(connection, camera.pk) - timedelta(days=_DAYS_COMPARED - 1)
        recent = (spot_checks.c.release == camera.release) & (spot_checks.c.local_day >= since)
        checks = LabelledCrops(backend.store, connection, camera).checks(recent)
        own = (releases.c.camera_pk == camera.pk) & (releases.c.number == earlier)
        sha256 = connection.scalar(select(releases.c.sha256).where(own))
    serving = read_model(backend.store, camera)
    candidate = read_model(backend.store, camera._replace(release=earlier, model_sha256=sha256))
    if not (verdict := why_plainly_better(candidate, serving, checks)):
        return
    with backend.database.write() as connection:
        now = lock_camera(connection, camera.pk)
        if now.release == camera.release and _replaced_release(connection, now) == earlier:
            go_live(connection, camera.pk, earlier)
            detail = f"release {earlier} is back in place of release {camera.release}. {verdict}"
            connection.execute(
                update(retrainings)
                .where(retrainings.c.camera_pk == camera.pk)
                .values(outcome=Outcome.UNDONE, detail=detail, ended_at=clock.now())
            )


def _replaced_release(connection: Connection, camera: Camera) -> int | None:
    """Returns the release to try, while the server's own choice serves and may be changed."""
    last = latest_retraining(connection, camera.pk)
    if last is None or last.outcome != Outcome.RELEASED or camera.phase != LIVE:
        return None
    allowed = select(check_states.c.may_retrain).where(check_states.c.camera_pk == camera.pk)
    serving = training_of(connection, camera.pk, camera.release)
    is_its_own = serving and serving.automatic and camera.release > last.release
    return last.release if is_its_own and connection.scalar(allowed) else None
