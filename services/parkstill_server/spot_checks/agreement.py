"""Whether a student's agreement with the teacher has fallen since the gate passed it."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from parkstill_core.wire.status import Status
from parkstill_server.learning.training_records import training_of
from parkstill_server.spot_checks.intervals import Estimate, Tally, estimate
from parkstill_server.spot_checks.tables import spot_checks

# A steep fall shows in a few days, and a slight one only in many. One bad day shows in none,
# since the interval widens when days differ.
WINDOWS_DAYS = (3, 7, 14, 28)
# How far the interval must be beyond the gate's own figure. A wrong answer weighs more.
MIN_FALL, MIN_RISE_IN_WRONG = 0.1, 0.03
# A rise in wrong answers at which unknown serves people better than the student does.
GROSS_RISE_IN_WRONG = 0.1
# With fewer checks, a student that is wrong on a third might pass for mended by chance.
_CHECKS_TO_RECOVER = 20


class JudgedDay(NamedTuple):
    """A day's checks that the teacher was sure of, and what the student had made of them."""

    day: date
    crops: int
    wrong: int
    unknown: int


class Record(NamedTuple):
    """A release's latest days of checks, and the shares wrong and unknown that the gate found."""

    newest_first: Sequence[JudgedDay]
    wrong: float = 0
    unknown: float = 0


def record_of(connection: Connection, camera_pk: int, release: int) -> Record:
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
    return Record([JudgedDay._make(row) for row in rows], wrong or 0, unknown or 0)


def find_fall(record: Record) -> str | None:
    """Says how agreement has fallen, or returns None if it has not."""
    for days, errors, misses in _windows(record):
        has_fallen = misses.low > record.wrong + record.unknown + MIN_FALL
        if has_fallen or errors.low > record.wrong + MIN_RISE_IN_WRONG:
            return (
                f"over {len(days)} days the student agreed with the teacher on "
                f"{1 - misses.share:.0%} of {sum(day.crops for day in days)} spot checks, and "
                f"contradicted it on {errors.share:.0%}"
            )
    return None


def must_withhold(record: Record, is_withheld: bool) -> bool:
    """Whether the student is plainly and grossly wrong, or was and has not recovered.

    It takes more to begin than to go on, so that chance does not switch a camera on and off.
    """
    if not (windows := _windows(record)):
        return False
    enough = (each for each in windows if sum(day.crops for day in each.days) >= _CHECKS_TO_RECOVER)
    lately = next(enough, windows[-1]).errors.share
    if is_withheld:
        return lately > record.wrong + MIN_RISE_IN_WRONG
    # Lately too, or the days that it has recovered from would count against it again.
    plainly = max(each.errors.low for each in windows)
    return min(lately, plainly) > record.wrong + GROSS_RISE_IN_WRONG


class _Window(NamedTuple):
    days: Sequence[JudgedDay]
    errors: Estimate
    misses: Estimate
    """The wrong and the unknown together."""


def _windows(record: Record) -> list[_Window]:
    """The shortest first. There is none until that one is full."""
    windows = []
    for length in WINDOWS_DAYS if len(record.newest_first) >= WINDOWS_DAYS[0] else ():
        days = record.newest_first[:length]
        errors = estimate([Tally(day.day, day.crops, day.wrong) for day in days])
        misses = estimate([Tally(day.day, day.crops, day.wrong + day.unknown) for day in days])
        assert errors
        assert misses
        windows.append(_Window(days, errors, misses))
    return windows
