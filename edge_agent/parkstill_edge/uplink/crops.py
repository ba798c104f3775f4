"""Draws and sends the crops of a live camera whose operator has turned spot checks on."""

import logging
import math
import threading
import time
from collections import deque
from datetime import datetime, timedelta
from typing import NamedTuple

from parkstill_core.crop_sheets import draw_sheets
from parkstill_core.media.images import Pixels
from parkstill_core.view.monitor import ViewCheck
from parkstill_core.wire.crops import CropSheet
from parkstill_core.wire.status_csv import Report
from parkstill_edge.active_config import ActiveConfig
from parkstill_edge.clock import Clock
from parkstill_edge.uplink.client import BlockedError, LinkError, RefusedError, ServerClient

log = logging.getLogger(__name__)

_MOST_WAITING = 100
_RETRY_SECONDS = 60


class _Waiting(NamedTuple):
    sheet: CropSheet
    is_timed_by_agent: bool


class CropSender:
    """Keeps a few sheets in memory until they are sent, so a live camera stores no pixel.

    They are a sample, so one that is lost is no fault, and none ever holds up a report.
    """

    def __init__(self, client: ServerClient, clock: Clock, wake: threading.Event) -> None:
        self._client = client
        self._clock = clock
        self._wake = wake
        self._waiting: deque[_Waiting] = deque()
        self._previous_at: datetime | None = None
        self._not_before = 0.0

    @property
    def due_at(self) -> float:
        """When `send_next` has something to do, by the monotonic clock."""
        return self._not_before if self._waiting else math.inf

    def offer(
        self,
        frame: Pixels,
        view: ViewCheck | None,
        report: Report | None,
        config: ActiveConfig,
        is_timed_by_agent: bool,
    ) -> None:
        """Takes every judged frame, and keeps crops of the few that are drawn."""
        if not (config.crops and config.model_sha256 and view and report):
            self._previous_at = None
            return
        previous_at, self._previous_at = self._previous_at, report.observed_at
        for sheet in draw_sheets(
            config.crops,
            frame,
            view,
            list(report.statuses.values()),
            at=report.observed_at,
            previous_at=previous_at,
            model_sha256=config.model_sha256,
            blackout=config.privacy.blackout,
        ):
            if len(self._waiting) < _MOST_WAITING:
                self._waiting.append(_Waiting(sheet, is_timed_by_agent))
                self._wake.set()

    def send_next(self, config: ActiveConfig) -> bool:
        """Sends or drops the oldest sheet. Returns False if there is nothing to do now."""
        if not self._waiting:
            return False
        sheet, is_timed_by_agent = self._waiting[0]
        # While it waited, the operator may have turned it off, or blacked out what it shows.
        is_wanted = config.crops and config.crops.sheets_per_day(sheet.purpose)
        if is_wanted and sheet.blackout == config.privacy.blackout:
            if time.monotonic() < self._not_before:
                return False
            offset = timedelta(seconds=self._clock.offset * is_timed_by_agent)
            try:
                self._client.send_crops(
                    sheet.model_copy(update={"taken_at": sheet.taken_at + offset})
                )
            except (RefusedError, BlockedError) as error:
                log.warning("a sheet of crops is dropped: %s", error)
            except LinkError as error:
                log.warning("a sheet of crops waits: %s", error)
                self._not_before = time.monotonic() + max(_RETRY_SECONDS, error.retry_after)
                return False
        self._waiting.popleft()
        return True
