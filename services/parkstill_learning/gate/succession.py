"""The gate's last step when no operator is watching: the new student must beat the serving one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parkstill_core.inference.student import Student
from parkstill_core.wire.status import FIRM, is_firm
from parkstill_learning.gate.report import GateReport
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_learning.labels.sampling import crop_reader, sample
from parkstill_learning.labels.table import LabelTable

_MOST_CROPS = 4_000
# In wrong answers. Between two sound students, a few dozen crops seldom differ by so much.
_PLAIN_LEAD = 3


class _Misses(NamedTuple):
    labels: int
    wrong: int
    unknown: int

    @property
    def cost(self) -> float:
        """Five unknowns weigh as one wrong answer, which is the trade that `FIRM` makes."""
        return round(self.wrong + (1 - FIRM) * self.unknown, 6)

    def __str__(self) -> str:
        return f"{self.wrong} wrong and {self.unknown} unknown"


def check_succession(
    report: GateReport,
    candidate: bytes,
    serving: bytes,
    labelled: Sequence[LabelledFrame],
    marked: Sequence[LabelledFrame],
) -> GateReport:
    """Compares the two on the same crops: the validation days', and those that people `marked`.

    The marks catch what the teacher's labels cannot: a teacher that is itself wrong.
    """
    if report.unproven:
        return report.refused(
            f"Too few {report.unproven} spaces were seen to show that a new student is better."
        )
    held_out = [frame for frame in labelled if frame.day in report.validation_days]
    new, old = (_misses(model, held_out) for model in (candidate, serving))
    if new.cost >= old.cost:
        return report.refused(
            f"The new student is no better: of {new.labels} labels of the teacher's it has {new}, "
            f"and the present one {old}."
        )
    verdict = f"Of {new.labels} labels it has {new}, where the one before had {old}."
    new, old = (_misses(model, marked) for model in (candidate, serving))
    if new.cost > old.cost:
        return report.refused(
            f"The new student is worse by people's marks: of {new.labels} spot checks it has "
            f"{new}, and the present one {old}. The teacher may be wrong about this scene."
        )
    return report.model_copy(update={"reason": f"{report.reason} {verdict}"})


def why_plainly_better(
    candidate: bytes, serving: bytes, checks: Sequence[LabelledFrame]
) -> str | None:
    """Says why a student is better on a few crops, or returns None if chance may explain it."""
    new, old = (_misses(model, checks) for model in (candidate, serving))
    if old.cost < 2 * new.cost + _PLAIN_LEAD:
        return None
    return f"Of the last {new.labels} spot checks it has {new}, where the other had {old}."


def _misses(model: bytes, frames: Sequence[LabelledFrame]) -> _Misses:
    student = Student(model)
    samples = sample(LabelTable(frames), crop_reader(student.card.crop), _MOST_CROPS)
    answers = student.predict(samples.inputs) if samples else np.empty(0, np.float32)
    firm = is_firm(answers)
    wrong = firm & ((answers > 0.5) != samples.occupied)
    return _Misses(len(answers), int(wrong.sum()), int((~firm).sum()))
