"""The size of an experiment, and the trials that it is made of."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from parkstill_learning.labels.frames import CONFIDENT
from parkstill_learning.names import STUDENTS

WEEK, FORTNIGHT = 7, 14
THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)
TRUTH = "truth"
# The paper's curves start at six days.
_FIRST_DAYS = {"paper-custom": 6, "paper-mobilenet": 6}


class Size(BaseModel):
    """All that a stored result depends on, besides the data and its seed."""

    model_config = ConfigDict(frozen=True)

    effort: float = 1.0
    paper_crops: int = 6000
    test_every: int = Field(default=1, ge=1)
    """Of a camera's test frames, one in this many is scored."""


class Trial(NamedTuple):
    """One student, fine-tuned on one camera."""

    student: str
    days: int = WEEK
    """0 is the base student, before any fine-tuning."""
    threshold: float = CONFIDENT
    true_labels: bool = False


def main_trials() -> Iterator[Trial]:
    """Table III, and our student after three days."""
    for student in STUDENTS:
        yield Trial(student, days=0)
        yield Trial(student)
    yield Trial("default", days=3)


def day_trials(days: Sequence[int]) -> Iterator[Trial]:
    """Figures 2 and 3."""
    for student in STUDENTS:
        yield from (Trial(student, n) for n in days if n >= _FIRST_DAYS.get(student, 0))


def threshold_trials() -> Iterator[Trial]:
    """Table IV, and the same ceiling for our student."""
    yield from (Trial("paper-custom", threshold=threshold) for threshold in THRESHOLDS)
    yield from (Trial(student, true_labels=True) for student in ("paper-custom", "default"))
