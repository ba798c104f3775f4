"""Notices that a student has grown less confident than it was, as in a new season."""

from contextlib import suppress
from datetime import datetime
from statistics import fmean, median
from typing import Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from parkstill_core.wire.status import Probabilities

FIRST_DAYS = 7
RECENT_DAYS = 3
# Doubt is one minus confidence. It must both double and rise by this much.
MIN_RISE = 0.05


class _Record(BaseModel):
    format: Literal[1] = 1
    first: list[float] = []
    recent: list[float] = []
    day: int = 0
    doubt: float = 0
    frames: int = 0


class DriftMonitor:
    """Warns when a student's mean confidence falls below that of its first days.

    It compares whole days, so that dusk or one storm is not taken for a new season.
    """

    def __init__(self, saved: bytes | None = None) -> None:
        self._record = _Record()
        with suppress(ValidationError):
            self._record = _Record.model_validate_json(saved or b"{}")

    def add(self, occupied: Probabilities, at: datetime) -> None:
        known = occupied[~np.isnan(occupied)]
        if not known.size:
            return
        record, day = self._record, at.toordinal()
        if day != record.day:
            if record.frames:
                record.recent.append(record.doubt / record.frames)
            if len(record.recent) > RECENT_DAYS:
                record.first = [*record.first, record.recent.pop(0)][:FIRST_DAYS]
            record.day, record.doubt, record.frames = day, 0, 0
        record.doubt += 0.5 - float(abs(known - 0.5).sum()) / known.size
        record.frames += 1

    def warning(self) -> str | None:
        if len(self._record.first) < RECENT_DAYS:
            return None
        usual, recent = fmean(self._record.first), median(self._record.recent)
        if recent < max(2 * usual, usual + MIN_RISE):
            return None
        return (
            f"mean confidence has fallen from {1 - usual:.0%} to {1 - recent:.0%}: "
            "reopen onboarding to train on the present scene"
        )

    def save(self) -> bytes:
        return self._record.model_dump_json().encode()
