"""Cuts a report down to the spaces that the server does not already know."""

from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import islice

from parkstill_core.wire.freshness import GAPS_KEPT, status_life
from parkstill_core.wire.status_csv import Report

# A whole report now and then mends a first-release server, which cannot ask for one.
WHOLE_EVERY = 100


@dataclass(frozen=True)
class DeltaEncoder:
    """Encodes a report against those that the server is sure to hold. A new one assumes none."""

    last: Report | None = None
    # Gaps from before are taken as zero, which can only shorten a report's life.
    gaps: tuple[timedelta, ...] = (timedelta(0),) * GAPS_KEPT
    partial_reports: int = 0

    def encode(self, report: Report) -> tuple[Report, DeltaEncoder]:
        """Returns what to send for a whole report, and the encoder to use once that has arrived."""
        last = self.last
        if last is None:
            return report, DeltaEncoder(report)
        gap = report.observed_at - last.observed_at
        if gap <= timedelta(0):
            return report, DeltaEncoder()  # It mends history, so the next one cannot build on it.
        gaps = (*self.gaps[1:], gap)
        if (
            # A second short of it, because times are rounded on their way.
            gap + timedelta(seconds=1) >= status_life(self.gaps)
            or report.layout_version != last.layout_version
            or self.partial_reports + 1 >= WHOLE_EVERY
        ):
            return report, DeltaEncoder(report, gaps)
        changed = {key: now for key, now in report.statuses.items() if now != last.statuses[key]}
        statuses = changed or dict(islice(report.statuses.items(), 1))
        return replace(report, statuses=statuses), DeltaEncoder(
            report, gaps, self.partial_reports + 1
        )
