"""The gate: whether a camera's labels can teach a student, and whether the student may go live."""

from datetime import date
from itertools import combinations, islice
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from parkstill_core.wire.status import Probabilities
from parkstill_learning.labels.sampling import Samples
from parkstill_learning.labels.table import ABSENT, CLASSES, OCCUPIED, LabelTable

MIN_AGREEMENT = 0.95
MIN_LABELS = 30
# Fewer different cars, or empty spells, and a student can learn them by heart.
MIN_STAYS = 8
# Under this share of confident labels, the teacher is blind at that hour.
MIN_HOUR_SHARE = 0.25
# An hour seen less than this may have been a lorry in the way, and is not judged.
_HOUR_FRAMES, _HOUR_LABELS = 3, 10
_MAX_SPLITS_TRIED = 5000


class Agreement(BaseModel):
    labels: int = 0
    """The confident validation labels that the student was checked on."""
    agreement: float | None = None


class Coverage(Agreement):
    confident_share: float
    """Of the teacher's labels on all the days."""


class GateReport(BaseModel):
    passed: bool
    reason: str
    training_days: list[date] = []
    validation_days: list[date] = []
    empty: Agreement = Agreement()
    occupied: Agreement = Agreement()
    agreement: float | None = None
    """The mean of the two classes."""
    previous_agreement: float | None = None
    confident_share: float | None = None
    by_hour: dict[int, Coverage] = {}
    by_space: dict[str, Coverage] = {}


def validation_days(table: LabelTable) -> list[date]:
    """The last quarter of the days or, where that leaves a side short of a class, the latest
    choice of as many days that does not."""
    per_day = {day: np.zeros(2, np.int64) for day in table.days}
    for frame, counts in zip(table.frames, table.counts, strict=True):
        per_day[frame.day] += counts
    total, size = table.counts.sum(axis=0), ceil(len(table.days) / 4)
    for days in islice(combinations(reversed(table.days), size), _MAX_SPLITS_TRIED):
        held_out = sum((per_day[day] for day in days), np.zeros(2, np.int64))
        if np.min([held_out, total - held_out]) >= MIN_LABELS:
            return sorted(days)
    return table.days[-size:]


def check_labels(table: LabelTable) -> GateReport:
    """All that can be known before training. It passes if training is worth it."""
    held_out = validation_days(table)
    training_days = [day for day in table.days if day not in held_out]
    confident, present = table.labels <= OCCUPIED, table.labels != ABSENT

    def coverage(cells: Any) -> Coverage:
        return Coverage(confident_share=confident[cells].sum() / present[cells].sum())

    report = GateReport(
        passed=True,
        reason="The labels can teach a student.",
        training_days=training_days,
        validation_days=held_out,
        confident_share=coverage(...).confident_share if table.frames else None,
        by_hour={hour: coverage(table.hours == hour) for hour in np.unique(table.hours).tolist()},
        by_space={space: coverage(np.s_[:, at]) for at, space in enumerate(table.space_ids)},
    )
    blind_hours = [
        hour
        for hour, seen in report.by_hour.items()
        if seen.confident_share < MIN_HOUR_SHARE
        and (table.hours == hour).sum() >= _HOUR_FRAMES
        and present[table.hours == hour].sum() >= _HOUR_LABELS
    ]
    if len(table.days) < 2:
        return refuse(
            report,
            f"There are labelled frames from {len(table.days)} of the 2 days that it takes to "
            "train on one and validate on another.",
        )
    if blind_hours:
        return refuse(
            report,
            f"The teacher is sure of under {MIN_HOUR_SHARE:.0%} of the spaces at "
            f"{_spans(blind_hours)}, so a student would guess then: light the lot, or send no "
            "frames at those hours.",
        )
    lack = _lack_of_variety(table, table.on(training_days))
    return refuse(report, lack) if lack else report


def check_student(
    report: GateReport,
    validation: Samples,
    occupied: Probabilities,
    previous_agreement: float | None = None,
) -> GateReport:
    """Completes the report of `check_labels` with the student's answers on the validation days."""
    agrees = (occupied >= 0.5) == validation.occupied

    def scored(seen: Coverage, rows: NDArray[np.bool_]) -> Coverage:
        return seen.model_copy(update=dict(_agreement(agrees[rows])))

    classes = {name: _agreement(agrees[validation.occupied == c]) for name, c in CLASSES.items()}
    agreement = mean_agreement(validation, occupied)
    report = report.model_copy(
        update={
            **classes,
            "agreement": agreement,
            "previous_agreement": previous_agreement,
            "by_hour": {h: scored(s, validation.hours == h) for h, s in report.by_hour.items()},
            "by_space": {
                space: scored(seen, validation.space_ids == space)
                for space, seen in report.by_space.items()
            },
        }
    )
    for name, result in classes.items():
        if result.labels < MIN_LABELS or result.agreement is None:
            return refuse(report, _too_few(result.labels, name, "validation"))
        if result.agreement < MIN_AGREEMENT:
            return refuse(
                report,
                f"The student agrees with {result.agreement:.2%} of the teacher's {name} labels, "
                f"and needs {MIN_AGREEMENT:.0%}.",
            )
    if agreement is not None and previous_agreement is not None and agreement < previous_agreement:
        return refuse(
            report,
            f"The student agrees with {agreement:.2%} of the teacher's labels, less than the "
            f"previous student's {previous_agreement:.2%}.",
        )
    shares = " and ".join(f"{r.agreement:.1%} of {r.labels} {n}" for n, r in classes.items())
    reason = f"The student agrees with the teacher on {shares} labels."
    return report.model_copy(update={"reason": reason})


def mean_agreement(validation: Samples, occupied: Probabilities) -> float | None:
    """Each class counts for half, however rare it is. None if one is missing."""
    agrees = (occupied >= 0.5) == validation.occupied
    classes = [agrees[validation.occupied == label] for label in CLASSES.values()]
    return float(np.mean([c.mean() for c in classes])) if all(map(len, classes)) else None


def shortage(counts: NDArray[np.int64], side: str) -> str | None:
    """Why `counts`, empty and occupied, are too few for the training or validation side."""
    for name, label in CLASSES.items():
        if counts[label] < MIN_LABELS:
            return _too_few(counts[label], name, side)
    return None


def refuse(report: GateReport, reason: str) -> GateReport:
    return report.model_copy(update={"passed": False, "reason": reason})


def _lack_of_variety(table: LabelTable, training: LabelTable) -> str | None:
    total, trained = table.counts.sum(axis=0), training.counts.sum(axis=0)
    for name, label in CLASSES.items():
        if total[label] == 0:
            return f"No space was ever seen {name}, so a student could not learn what that is like."
    if short := shortage(trained, "training") or shortage(total - trained, "validation"):
        return short
    for name, stays in zip(CLASSES, training.stays(), strict=True):
        if stays < MIN_STAYS:
            return (
                f"The {name} labels show too little change (separate spells: {stays}, of the "
                f"{MIN_STAYS} needed), so a student would only learn those by heart."
            )
    return None


def _too_few(count: int, name: str, side: str) -> str:
    return f"The {side} days have {count} confident {name} labels, and need {MIN_LABELS}."


def _agreement(agrees: NDArray[np.bool_]) -> Agreement:
    return Agreement(labels=len(agrees), agreement=float(agrees.mean()) if len(agrees) else None)


def _spans(hours: list[int]) -> str:
    """[0, 1, 23] is "00:00-02:00, 23:00-24:00"."""
    starts = [hour for hour in hours if hour - 1 not in hours]
    ends = [hour + 1 for hour in hours if hour + 1 not in hours]
    return ", ".join(f"{a:02}:00-{b:02}:00" for a, b in zip(starts, ends, strict=True))
