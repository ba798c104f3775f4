"""The gate before training: which days validate, and whether the labels show both classes."""

from datetime import date
from itertools import combinations, islice
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parkstill_learning.gate.report import Coverage, GateReport
from parkstill_learning.labels.table import (
    ABSENT,
    CLASSES,
    DOUBTFUL,
    HIDDEN,
    OCCUPIED,
    ClassName,
    LabelTable,
)

MIN_LABELS = 30
# Fewer different cars, or empty spells, and a student can learn them by heart.
MIN_STAYS = 8
_MAX_SPLITS_TRIED = 5000


def check_labels(table: LabelTable, days_to_wait: int = 0) -> GateReport:
    """Checks all that can be known before training.

    Labels that lack a class are refused while there are `days_to_wait` for it. After that they
    pass, with the class named as unproven.
    """
    held_out = _validation_days(table)
    training_days = [day for day in table.days if day not in held_out]
    confident, present = table.labels <= OCCUPIED, table.labels != ABSENT

    # A frame that shows nothing, as in an unlit night, counts against its hour and not its spaces.
    shown = (table.labels <= DOUBTFUL).any(axis=1)

    def coverage(cells: Any) -> Coverage:
        if not (total := present[cells].sum()):
            return Coverage(confident_share=0, visible_share=0)
        return Coverage(
            confident_share=confident[cells].sum() / total,
            visible_share=1 - (table.labels[cells] == HIDDEN).sum() / total,
        )

    report = GateReport(
        passed=True,
        reason="The labels can teach a student.",
        training_days=training_days,
        validation_days=held_out,
        confident_share=coverage(...).confident_share if table.frames else None,
        by_hour={hour: coverage(table.hours == hour) for hour in np.unique(table.hours).tolist()},
        by_space={space: coverage(np.s_[shown, at]) for at, space in enumerate(table.space_ids)},
    )
    if len(table.days) < 2:
        return report.refused(
            f"There are labelled frames from {len(table.days)} of the 2 days that it takes to "
            "train on one and validate on another. Send frames of another day."
        )
    if not (lacking := _lack(table, table.on(training_days))):
        return report
    name, lack = lacking
    if table.counts.sum(axis=0).max() < MIN_LABELS:
        return report.refused(
            f"{lack} Send frames more often, and check that the outlines lie on their spaces."
        )
    if days_to_wait > 0:
        return report.refused(
            f"{lack} If that is still so in {days_to_wait} more "
            f"{'day' if days_to_wait == 1 else 'days'}, the camera goes live on the base student. "
            "To end the wait sooner, lower its days of onboarding."
        )
    # The base student has learnt from none of the days, so all of them can check it.
    changes = {"unproven": name, "training_days": [], "validation_days": table.days}
    return report.model_copy(update={**changes, "reason": lack})


def shortage(counts: NDArray[np.int64], side: str) -> str | None:
    """Says why `counts`, empty and occupied, are too few for the training or validation side."""
    short = (
        too_few(counts[c], name, side) for name, c in CLASSES.items() if counts[c] < MIN_LABELS
    )
    return next(short, None)


def too_few(count: int, name: str, side: str) -> str:
    return f"The {side} days have {count} confident {name} labels, and need {MIN_LABELS}."


def _validation_days(table: LabelTable) -> list[date]:
    """Chooses the last quarter of the days, or the latest as many that leave no side short."""
    per_day = {day: np.zeros(2, np.int64) for day in table.days}
    for frame, counts in zip(table.frames, table.counts, strict=True):
        per_day[frame.day] += counts
    total, size = table.counts.sum(axis=0), ceil(len(table.days) / 4)
    for days in islice(combinations(reversed(table.days), size), _MAX_SPLITS_TRIED):
        held_out = sum((per_day[day] for day in days), np.zeros(2, np.int64))
        if np.min([held_out, total - held_out]) >= MIN_LABELS:
            return sorted(days)
    return table.days[-size:]


def _lack(table: LabelTable, training: LabelTable) -> tuple[ClassName, str] | None:
    """Names a class that cannot be learnt and checked, the rarer first, and says why."""
    total, trained, stays = table.counts.sum(axis=0), training.counts.sum(axis=0), training.stays()
    for name, label in sorted(CLASSES.items(), key=lambda item: total[item[1]]):
        if total[label] == 0:
            return name, f"No space was ever seen {name}."
        if trained[label] < MIN_LABELS:
            return name, too_few(trained[label], name, "training")
        if (held_out := total[label] - trained[label]) < MIN_LABELS:
            return name, too_few(held_out, name, "validation")
        if stays[label] < MIN_STAYS:
            return name, (
                f"The {name} labels show too little change (separate spells: {stays[label]}, of "
                f"the {MIN_STAYS} needed), so a student would only learn those by heart."
            )
    return None
