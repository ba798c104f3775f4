"""Whether a student's agreement with the teacher has fallen since the gate passed it."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from parkstill_core.wire.status import Status
from parkstill_server.learning.training_records import training_of
from parkstill_server.spot_checks.intervals import Tally, estimate
from parkstill_server.spot_checks.tables import spot_checks

# A steep fall shows in a few days, and a slight one only in many. One bad day shows in none,
# since the interval widens when days differ.
WINDOWS_DAYS = (3, 7, 14, 28)
# How far the interval must be beyond the gate's own figure. A wrong answer weighs more.
MIN_FALL, MIN_RISE_IN_WRONG = 0.1, 0.03


class JudgedDay(NamedTuple):
    """A day's checks that the teacher was sure of, and what the student had made of them."""

    day: date
    crops: int
    wrong: int
    unknown: int


def disagreement_of(connection: Connection, camera_pk: int, release: int) -> str | None:
    """Says how the release's agreement has fallen, or returns None if it has not."""
    checks, is_unknown = spot_checks.c, spot_checks.c.status == Status.UNKNOWN
    own = checks.camera_pk == camera_pk
    # A release that is back in service is not blamed for the look that it was once replaced in.
    others = select(func.max(checks.taken_at)).where(own, checks.release != release)
    rows = connection.execute(
        select(checks.local_day, func.count())
        .add_columns(func.count().filter(~is_unknown, checks.status != checks.teacher))
        .add_columns(func.count().filter(is_unknown))
        .where(own, checks.release == release, checks.teacher.is_not(None))
        .where(checks.taken_at > (connection.scalar(others) or 0))
        .group_by(checks.local_day)
        .order_by(checks.local_day.desc())
        .limit(WINDOWS_DAYS[-1])
    ).all()
    training = training_of(connection, camera_pk, release)
    wrong, unknown = training.gate.shares() if training else (None, None)
    return find_fall([JudgedDay._make(row) for row in rows], wrong or 0, unknown or 0)


def find_fall(newest_first: Sequence[JudgedDay], wrong: float, unknown: float) -> str | None:
    """Compares recent days with the shares wrong and unknown that the gate found."""
    if len(newest_first) < WINDOWS_DAYS[0]:
        return None
    for length in WINDOWS_DAYS:
        days = newest_first[:length]
        misses = estimate([Tally(day.day, day.crops, day.wrong + day.unknown) for day in days])
        errors = estimate([Tally(day.day, day.crops, day.wrong) for day in days])
        assert misses
        assert errors
        if misses.low > wrong + unknown + MIN_FALL or errors.low > wrong + MIN_RISE_IN_WRONG:
            return (
                f"over {len(days)} days the student agreed with the teacher on "
                f"{1 - misses.share:.0%} of {sum(day.crops for day in days)} spot checks, and "
                f"contradicted it on {errors.share:.0%}"
            )
    return None
