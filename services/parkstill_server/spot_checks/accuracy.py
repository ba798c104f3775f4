"""Accuracy by people's marks, beside the share unknown, the uptime and the teacher's agreement."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from operator import attrgetter
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from pydantic import BaseModel, Field
from sqlalchemy import BigInteger, ColumnElement, Connection, Row, Table, cast, func, select

from parkstill_core.wire.status import Status
from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.occupancy.space_rules import NEVER
from parkstill_server.occupancy.tenures import TENURES
from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.lots import LotFilter
from parkstill_server.sites.tables import cameras
from parkstill_server.spot_checks.intervals import Tally, estimate
from parkstill_server.spot_checks.tables import Mark, spot_checks, uptimes

type _Row = Row[*tuple[Any, ...]]
type Light = Literal["all", "day", "night"]

ALL = "all"
_LIGHTS: tuple[Light, ...] = ("all", "day", "night")
_checks = spot_checks.c
_IS_ANSWERED = _checks.status != Status.UNKNOWN
_IS_READ = _checks.mark.in_([Mark.EMPTY, Mark.OCCUPIED])
_STRATUM = _checks["camera_pk", "month", "night", "release"]


def _about(description: str) -> object:
    return Field(description=description)


class CheckScores(TypedDict):
    checks: Annotated[int, _about("The crops that arrived.")]
    marked: Annotated[int, _about("The answers that a person could check, which `accuracy` is of.")]
    wrong: Annotated[int, _about("Those of them that the person contradicted.")]
    accuracy: Annotated[float | None, _about("Of answers given, weighted by the spaces and time.")]
    accuracy_low: Annotated[float | None, _about("The 95% interval.")]
    accuracy_high: float | None
    cannot_tell: int
    unknown_but_readable: Annotated[int, _about("Reported as unknown, and read by a person.")]
    teacher_sure: Annotated[int, _about("The crops that `teacher_agreement` is of.")]
    teacher_agreement: Annotated[
        float | None, _about("Not accuracy: both may be wrong. Unknown does not agree.")
    ]


class _Period(TypedDict):
    month: Annotated[str, _about("The lot's own month, or `all`.")]
    light: Annotated[Light, _about("Night is from sunset to sunrise.")]


@example(
    month="2026-03",
    light="all",
    checks=372,
    marked=340,
    wrong=3,
    accuracy=0.9912,
    accuracy_low=0.9722,
    accuracy_high=0.9977,
    cannot_tell=14,
    unknown_but_readable=18,
    teacher_sure=331,
    teacher_agreement=0.9456,
    cameras_marked=1,
    unknown=0.052,
    uptime=0.998,
)
class AccuracyRow(_Period, CheckScores):
    cameras_marked: Annotated[int, _about("`accuracy` speaks for these cameras alone.")]
    unknown: Annotated[float | None, _about("Of the spaces' time while the camera reported.")]
    uptime: Annotated[float | None, _about("Of the spaces' time, how much a report covered.")]


class Accuracy(BaseModel):
    cameras: int
    cameras_checked: int = Field(description="Those that have spot checks on.")
    rows: list[AccuracyRow] = Field(description="All months together, then each, newest first.")


class _Stratum(NamedTuple):
    totals: _Row
    marks: list[Tally]


def accuracy_of(
    connection: Connection,
    scope: LotFilter | Camera,
    first_month: str | None = None,
    last_month: str | None = None,
) -> Accuracy:
    """Works out the figures of a camera, or of some lots together."""

    def within(table: Table, at: ColumnElement[int]) -> ColumnElement[bool]:
        in_months = table.c.month.between(first_month or "0000-00", last_month or "9999-99")
        if isinstance(scope, Camera):
            return in_months & (table.c.camera_pk == scope.pk)
        return in_months & _was_in(scope, table.c.camera_pk, at)

    noon = cast(uptimes.c.day, BigInteger) * clock.DAY + clock.DAY // 2
    times = connection.execute(
        select(*uptimes.c["month", "night"])
        .add_columns(*(func.sum(c).label(c.name) for c in uptimes.c["due", "reported", "known"]))
        .where(within(uptimes, noon), uptimes.c.due > 0)
        .group_by(*uptimes.c["month", "night"])
    ).all()
    strata = _read_checks(connection, within(spot_checks, _checks.taken_at))
    strata_in, times_in = defaultdict(list), defaultdict(list)
    for stratum in strata:
        for period in _periods(stratum.totals):
            strata_in[period].append(stratum)
    for row in times:
        for period in _periods(row):
            times_in[period].append(row)
    months = sorted({month for month, _ in (*strata_in, *times_in)} - {ALL}, reverse=True)
    rows: list[AccuracyRow] = []
    for period in product([ALL, *months], _LIGHTS):
        due, reported, known = (_sum(times_in[period], n) for n in ("due", "reported", "known"))
        rows.append(
            {
                "month": period[0],
                "light": period[1],
                **_scores(strata_in[period]),
                "cameras_marked": len({row.camera_pk for row, marks in strata_in[period] if marks}),
                "unknown": _share(reported - known, reported),
                "uptime": _share(reported, due),
            }
        )
    of_cameras = (
        cameras.c.pk == scope.pk if isinstance(scope, Camera) else scope.on(cameras.c.lot_id)
    )
    counted = select(func.count(), func.count(cameras.c.checks_per_day))
    total, checked = connection.execute(
        counted.where(of_cameras, cameras.c.deleted_at.is_(None))
    ).one()
    return Accuracy(cameras=total, cameras_checked=checked, rows=rows)


def scores_by_release(
    connection: Connection, camera_pk: int, numbers: Iterable[int]
) -> dict[int, CheckScores]:
    """Scores each of a camera's releases on the checks that it answered itself."""
    strata = _read_checks(connection, _checks.camera_pk == camera_pk)
    return {n: _scores([each for each in strata if each.totals.release == n]) for n in numbers}


def _was_in(
    lots: LotFilter, camera_pk: ColumnElement[int], at: ColumnElement[int]
) -> ColumnElement[bool]:
    """Holds if the camera was then in one of the lots, even if it has moved or gone since."""
    there = select(TENURES.c.camera_pk).where(
        lots.on(TENURES.c.lot_id), TENURES.c.lot_id.is_not(None)
    )
    # Few cameras ever move, and only those need a look at the time.
    always = there.where(TENURES.c.since == -NEVER, TENURES.c.until == NEVER)
    then = there.where(
        TENURES.c.camera_pk == camera_pk, TENURES.c.since <= at, at < TENURES.c.until
    )
    return camera_pk.in_(there) & (camera_pk.in_(always) | then.exists())


def _read_checks(connection: Connection, chosen: ColumnElement[bool]) -> list[_Stratum]:
    """Reads totals by stratum, and the marked answers by day as well."""
    count, weight = func.count(), func.sum(_checks.weight)
    totals = select(
        *_STRATUM,
        count.label("checks"),
        count.filter(_checks.mark == Mark.CANNOT_TELL).label("cannot_tell"),
        count.filter(~_IS_ANSWERED, _IS_READ).label("unknown_but_readable"),
        func.count(_checks.teacher).label("teacher_sure"),
        weight.filter(_checks.teacher.is_not(None)).label("sure_weight"),
        weight.filter(_checks.teacher == _checks.status).label("agreeing_weight"),
        weight.filter(_IS_ANSWERED).label("answered_weight"),
    )
    keys = *_STRATUM, _checks.local_day, _checks.weight
    marks = select(
        *keys, count.label("crops"), count.filter(_checks.mark == _checks.status).label("hits")
    )
    # Marks first, so that each one's stratum is there however the checks arrive meanwhile.
    marked = defaultdict(list)
    for row in connection.execute(
        marks.where(chosen, _IS_ANSWERED, _IS_READ).group_by(*keys)
    ).all():
        marked[row[: len(_STRATUM)]].append(row[len(_STRATUM) :])
    strata = []
    for row in connection.execute(totals.where(chosen).group_by(*_STRATUM)).all():
        own = marked[row[: len(_STRATUM)]]
        # A stratum's marks stand for all its answers, so marking one camera harder tilts nothing.
        scale = row.answered_weight / sum(each * crops for _, each, crops, _ in own) if own else 0
        tallies = [Tally(day, crops, hits, each * scale) for day, each, crops, hits in own]
        strata.append(_Stratum(row, tallies))
    return strata


def _scores(of_strata: Sequence[_Stratum]) -> CheckScores:
    strata = [each.totals for each in of_strata]
    tallies = [tally for each in of_strata for tally in each.marks]
    found = estimate(tallies)
    marked = sum(tally.crops for tally in tallies)
    return {
        "checks": int(_sum(strata, "checks")),
        "marked": marked,
        "wrong": marked - sum(tally.hits for tally in tallies),
        "accuracy": round(found.share, 4) if found else None,
        "accuracy_low": round(found.low, 4) if found else None,
        "accuracy_high": round(found.high, 4) if found else None,
        "cannot_tell": int(_sum(strata, "cannot_tell")),
        "unknown_but_readable": int(_sum(strata, "unknown_but_readable")),
        "teacher_sure": int(_sum(strata, "teacher_sure")),
        "teacher_agreement": _share(_sum(strata, "agreeing_weight"), _sum(strata, "sure_weight")),
    }


def _periods(row: _Row) -> Iterable[tuple[str, str]]:
    return product([ALL, row.month], [ALL, "night" if row.night else "day"])


def _sum(rows: Sequence[_Row], column: str) -> float:
    return float(sum(filter(None, map(attrgetter(column), rows))))


def _share(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None
