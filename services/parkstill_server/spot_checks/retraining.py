"""The steps of an automatic retraining: it begins, gathers crops, becomes due, and ends.

The camera stays live on its release throughout. The caller holds the camera's lock.
"""

from datetime import date, timedelta
from typing import Any

from sqlalchemy import Connection, Row, Update, func, select, update

from parkstill_server.base import clock
from parkstill_server.base.database import replacing
from parkstill_server.learning.tables import Stage
from parkstill_server.sites.cameras import Camera, set_gathering, withhold_model
from parkstill_server.sites.phases import LIVE
from parkstill_server.spot_checks.agreement import Record, find_fall, must_withhold, record_of
from parkstill_server.spot_checks.sheet_files import expire_sheets, is_kept
from parkstill_server.spot_checks.tables import (
    IS_FOR_TRAINING,
    Outcome,
    check_states,
    crop_sheets,
    retrainings,
    spot_checks,
)

type Retraining = Row[*tuple[Any, ...]]

# Three to learn from and one for the gate. After a refusal, as many again.
DAYS_PER_ATTEMPT, MAX_ATTEMPTS = 4, 2
# What the operator is promised: training crops for this long at most, and then a pause.
MAX_GATHERING_DAYS, PAUSE_DAYS = 10, 7


def latest_retraining(connection: Connection, camera_pk: int) -> Retraining | None:
    query = select(retrainings).where(retrainings.c.camera_pk == camera_pk)
    return connection.execute(query).first()


def review_agreement(connection: Connection, camera: Camera) -> None:
    """Records whether agreement has fallen, and takes the retraining's next step, if any."""
    own = check_states.c.camera_pk == camera.pk
    may_retrain = connection.scalar(select(check_states.c.may_retrain).where(own))
    release = camera.release if camera.runs_student else None
    record = record_of(connection, camera.pk, release) if release else Record([])
    disagreement = find_fall(record)
    connection.execute(
        update(check_states).where(own).values(disagreement=disagreement, release=release)
    )
    # A replaced student stays named, for an agent that has yet to fetch the new one.
    if may_retrain is not None and must_withhold(record, camera.is_withheld):
        withhold_model(connection, camera.pk, camera.model_sha256)
    elif may_retrain is None or camera.is_withheld:  # With the checks off it could never recover.
        withhold_model(connection, camera.pk, None)
    last = latest_retraining(connection, camera.pk)
    if last is None or last.outcome:
        if disagreement and may_retrain and camera.phase == LIVE and _has_paused(connection, last):
            _begin(connection, camera)
    elif not may_retrain:
        end_retraining(connection, camera, Outcome.CANCELLED, "an operator turned it off")
    elif last.release != release:
        end_retraining(connection, camera, Outcome.CANCELLED, "an operator changed the student")
    else:
        needed = DAYS_PER_ATTEMPT * (last.attempts + 1)
        is_due = not camera.is_gathering or len(gathered_days(connection, camera)) >= needed
        connection.execute(_update(camera).values(is_due=is_due))


def gathered_days(connection: Connection, camera: Camera) -> list[date]:
    """Returns the days that have labelled training crops, less one that may still get more."""
    own = (crop_sheets.c.camera_pk == camera.pk) & IS_FOR_TRAINING & is_kept()
    query = select(crop_sheets.c.local_day).where(own, crop_sheets.c.stage == Stage.LABELLED)
    days = sorted(connection.scalars(query.distinct()))
    return days[:-1] if camera.is_gathering else days


def note_refusal(connection: Connection, camera: Camera, last: Retraining, reason: str) -> None:
    """Goes on gathering for another attempt, or ends the retraining if none is left."""
    connection.execute(_update(camera).values(attempts=last.attempts + 1, is_due=False))
    if last.attempts + 1 >= MAX_ATTEMPTS or not camera.is_gathering:
        end_retraining(connection, camera, Outcome.REFUSED, reason)


def end_retraining(connection: Connection, camera: Camera, outcome: Outcome, detail: str) -> None:
    """Stops the gathering, and lets go of the training crops, which nothing else uses."""
    set_gathering(connection, camera.pk, None)
    expire_sheets(connection, camera.pk, IS_FOR_TRAINING)
    connection.execute(
        _update(camera).values(
            is_due=False,
            outcome=outcome,
            detail=detail,
            ended_at=clock.now(),
            last_day=newest_day(connection, camera.pk),
        )
    )


def newest_day(connection: Connection, camera_pk: int) -> date:
    """Returns the day of the camera's newest check. It has one if agreement has ever fallen."""
    newest = select(func.max(spot_checks.c.local_day)).where(spot_checks.c.camera_pk == camera_pk)
    day: date = connection.execute(newest).scalar_one()
    return day


def _begin(connection: Connection, camera: Camera) -> None:
    set_gathering(connection, camera.pk, clock.now() + MAX_GATHERING_DAYS * clock.DAY)
    row = dict.fromkeys(retrainings.c.keys()) | {"attempts": 0, "is_due": False}
    row |= {"camera_pk": camera.pk, "started_at": clock.now(), "release": camera.release}
    connection.execute(replacing(connection, retrainings), row)


def _has_paused(connection: Connection, last: Retraining | None) -> bool:
    """Counts the checks' own days, as onboarding counts the frames', so that a replay works."""
    if last is None:
        return True
    pause: timedelta = newest_day(connection, last.camera_pk) - last.last_day
    return pause.days > PAUSE_DAYS


def _update(camera: Camera) -> Update:
    return update(retrainings).where(retrainings.c.camera_pk == camera.pk)
