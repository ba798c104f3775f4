"""Scores a pad model against boxes."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from parkstill_pads.detector import PadDetector
from parkstill_pads.training.labels import Label, with_frames


@dataclass(frozen=True)
class Scores:
    ious: list[float]
    """One for each frame with a pad. A miss, whether no box or a box elsewhere, is 0."""
    false_finds: list[bool]
    """One for each frame with no pad."""

    def row(self) -> dict[str, str]:
        hits = [iou for iou in self.ious if iou]
        return {
            "mean_iou": _mean(self.ious),
            "misses": _share([not iou for iou in self.ious]),
            "iou_without_misses": _mean(hits),
            "false_finds": _share(self.false_finds),
        }


def score(detector: PadDetector, labels: Iterable[Label]) -> Scores:
    scores = Scores([], [])
    for label, frame in with_frames(labels, "Scoring"):
        pad = detector.detect(frame)
        if label.box:
            scores.ious.append(pad.box.iou(label.box) if pad else 0.0)
        else:
            scores.false_finds.append(pad is not None)
    return scores


def _mean(values: list[float]) -> str:
    return f"{fmean(values):.3f}" if values else "-"


def _share(flags: list[bool]) -> str:
    return f"{sum(flags)}/{len(flags)} ({fmean(flags):.1%})" if flags else "-"
