"""The gate after training: the student's answers against the teacher's, on days it never saw."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parkstill_core.wire.status import Probabilities, is_firm
from parkstill_learning.gate.labels import MIN_LABELS, too_few
from parkstill_learning.gate.report import Agreement, Coverage, GateReport
from parkstill_learning.labels.frames import is_confident
from parkstill_learning.labels.sampling import Samples
from parkstill_learning.labels.table import CLASSES

# Of the teacher's confident labels of a class.
MAX_WRONG = 0.05
MAX_UNKNOWN = 0.5
# An hour or a space that is this wrong is shown as disputed, and does not decide for the camera,
# unless such ones hold over a third of the labels.
_DISPUTED, _MOST_DISPUTED = 0.15, 1 / 3
_STANDARD_ERRORS = 1.96

_ADVICE = (
    "Check that the outlines lie on their spaces, and correct the labels on the camera's page."
)

type _Rows = NDArray[np.bool_]


@dataclass(frozen=True)
class Validation:
    """A student's answers to a sample of the validation days."""

    samples: Samples
    answers: Probabilities

    def of_class(self, label: int) -> _Rows:
        return np.asarray(self.samples.occupied == label)

    def agreement(self, rows: _Rows) -> Agreement:
        """Scores the answers to those of `rows` that have a confident label."""
        rows = rows & is_confident(self.samples.chances)
        if not rows.any():
            return Agreement()
        agrees = (self.answers[rows] >= 0.5) == self.samples.occupied[rows]
        firm = is_firm(self.answers[rows])
        return Agreement(
            labels=len(agrees),
            agreement=agrees.mean(),
            wrong=(firm & ~agrees).mean(),
            unknown=(~firm).mean(),
        )

    def coverage(self, seen: Coverage, rows: _Rows) -> Coverage:
        result = self.agreement(rows)
        # Where the validation days show nothing, the teacher's confidence is the best guide.
        firm = is_firm(self.answers[rows])
        more = {
            "readable": seen.visible_share * float(firm.mean())
            if len(firm)
            else seen.confident_share,
            "is_disputed": _surely_over(result.wrong, result.labels, _DISPUTED),
        }
        return seen.model_copy(update=dict(result) | more)

    def mean_agreement(self, report: GateReport) -> float | None:
        """Each proven class counts alike, however rare it is. None if one has no label."""
        proven = [label for name, label in CLASSES.items() if name != report.unproven]
        shares = [self.agreement(self.of_class(label)).agreement for label in proven]
        known = [share for share in shares if share is not None]
        return float(np.mean(known)) if known and known == shares else None


def check_student(
    report: GateReport, validation: Validation, previous: Validation | None = None
) -> GateReport:
    """Completes the report of `check_labels`. `previous` is of the student that now serves."""
    hours, space_ids = validation.samples.hours, validation.samples.space_ids
    classes = {
        name: validation.agreement(validation.of_class(label)) for name, label in CLASSES.items()
    }
    report = report.model_copy(
        update={
            "empty": classes["empty"],
            "occupied": classes["occupied"],
            "agreement": validation.mean_agreement(report),
            "previous_agreement": previous.mean_agreement(report) if previous else None,
            "by_hour": {h: validation.coverage(s, hours == h) for h, s in report.by_hour.items()},
            "by_space": {
                i: validation.coverage(s, space_ids == i) for i, s in report.by_space.items()
            },
        }
    )
    # More days cannot improve the base student, so a refusal of it would never end.
    if not report.unproven and (failure := _failure(report, validation)):
        return report.refused(failure)
    now, before = report.agreement, report.previous_agreement
    if now is not None and before is not None and now < before:
        return report.refused(
            f"The student agrees with {now:.2%} of the teacher's labels, less than the previous "
            f"student's {before:.2%}. Go on using that release, or correct more labels."
        )
    shares = " and ".join(
        f"{result.agreement:.1%} of {result.labels} {name}"
        for name, result in classes.items()
        if result.labels and name != report.unproven
    )
    reason = f"The student agrees with the teacher on {shares or 'no'} labels."
    if report.unproven:
        reason = (
            f"{report.reason} So the class {report.unproven} is unproven, and the camera "
            f"runs the base student, which knows both classes from other lots. {reason}"
        )
    return report.model_copy(update={"reason": reason})


def _failure(report: GateReport, validation: Validation) -> str | None:
    disputed = np.isin(
        validation.samples.hours,
        [hour for hour, seen in report.by_hour.items() if seen.is_disputed],
    ) | np.isin(
        validation.samples.space_ids, [i for i, seen in report.by_space.items() if seen.is_disputed]
    )
    deciding = ~disputed | (disputed.sum() > _MOST_DISPUTED * len(disputed))
    for name, label in CLASSES.items():
        labels = validation.agreement(validation.of_class(label)).labels
        if labels < MIN_LABELS:
            return f"{too_few(labels, name, 'validation')} Check that the frames can be read."
        result = validation.agreement(validation.of_class(label) & deciding)
        if _surely_over(result.wrong, result.labels, MAX_WRONG):
            return (
                f"The student contradicts {result.wrong:.1%} of the teacher's {name} labels, and "
                f"may contradict {MAX_WRONG:.0%}. {_ADVICE}"
            )
        if _surely_over(result.unknown, result.labels, MAX_UNKNOWN):
            return (
                f"The student doubts {result.unknown:.0%} of the {name} labels that the teacher "
                f"is sure of, and may doubt {MAX_UNKNOWN:.0%}. {_ADVICE}"
            )
    return None


def _surely_over(share: float | None, count: int, limit: float) -> bool:
    """Whether chance does not explain the excess, so that a few crops decide nothing."""
    if share is None:
        return False
    slack = _STANDARD_ERRORS * (limit * (1 - limit) * count) ** 0.5
    return bool(share * count - 0.5 > limit * count + slack)
