"""How well a model's probabilities match true labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parkstill_core.wire.status import Probabilities, is_firm
from parkstill_learning.labels.frames import is_confident

_CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Scores:
    """Shares from 0 to 1, or None where there was nothing to take a share of."""

    labels: int
    accuracy: float | None
    empty_recall: float | None
    occupied_recall: float | None
    calibration_error: float | None
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    confident_share: float | None
    confident_wrong: float | None
    wrong: float | None
    """Firm answers that are wrong, as a share of all. Those above are of a forced choice."""
    unknown: float | None
    empty_found: float | None
    """The empty spaces that were firmly called so."""
    occupied_found: float | None


def score(occupied: Probabilities, truth: Probabilities) -> Scores:
    """Scores (crops,) answers, leaving out those whose `truth` is NaN."""
    known = ~np.isnan(truth)
    occupied, taken = occupied[known], truth[known] > 0.5
    right = (occupied >= 0.5) == taken
    confidence = np.maximum(occupied, 1 - occupied)
    gaps, _ = np.histogram(confidence, _CALIBRATION_BINS, (0.5, 1), weights=confidence - right)
    confident, firm = is_confident(occupied), is_firm(occupied)
    return Scores(
        labels=len(right),
        accuracy=_share(right),
        empty_recall=_share(right[~taken]),
        occupied_recall=_share(right[taken]),
        calibration_error=float(np.abs(gaps).sum() / len(right)) if len(right) else None,
        confident_share=_share(confident),
        confident_wrong=_share(~right[confident]),
        wrong=_share(firm & ~right),
        unknown=_share(~firm),
        empty_found=_share((firm & right)[~taken]),
        occupied_found=_share((firm & right)[taken]),
    )


def _share(flags: NDArray[np.bool_]) -> float | None:
    return float(flags.mean()) if len(flags) else None
