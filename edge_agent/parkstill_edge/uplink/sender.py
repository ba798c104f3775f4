"""Empties the outbox, one request at a time."""

import logging
import math
from dataclasses import dataclass, replace
from datetime import datetime

from parkstill_core.errors import InputError
from parkstill_core.media.images import decode_image
from parkstill_core.privacy.stamps import stamp_of
from parkstill_core.text.times import format_time
from parkstill_core.wire.bundle import Call
from parkstill_core.wire.protocol import MAX_REPORTS_PER_REQUEST
from parkstill_core.wire.status_csv import Report
from parkstill_edge.active_config import ActiveConfig
from parkstill_edge.observer import Observer
from parkstill_edge.store import AgentStore
from parkstill_edge.uplink.client import BlockedError, LinkError, RefusedError, ServerClient
from parkstill_edge.uplink.deltas import DeltaEncoder
from parkstill_edge.uplink.masking import BacklogMasker
from parkstill_edge.uplink.outbox import FRAME, Outbox, OutboxItem

log = logging.getLogger(__name__)

_MAX_ROWS = 20_000  # Keeps a request small in memory, and far under the server's limit.
_UNSET_TIME = "its time comes from a clock that was never set, and cannot be worked out"


@dataclass(frozen=True)
class _Batch:
    """Reports of one layout, ready to go."""

    items: list[OutboxItem]
    reports: list[Report]
    layout: str | None
    since: datetime | None
    encoder: DeltaEncoder
    """The one to use once they have arrived."""


class Sender:
    def __init__(self, client: ServerClient, outbox: Outbox, store: AgentStore) -> None:
        self._client = client
        self._outbox = outbox
        self._store = store
        self._encoder = DeltaEncoder()
        self._batch = MAX_REPORTS_PER_REQUEST
        self._layout: str | None = None
        self._send_whole = False
        self._backlog_observer: Observer | None = None
        self.masker = BacklogMasker(outbox, store)
        self._planned: _Batch | None = None
        self._too_large = math.inf  # The smallest frame that a proxy has refused for its size.

    @property
    def holds_frames_back(self) -> bool:
        """Whether frames that are too large for a proxy wait, while smaller ones go on."""
        return self._too_large < math.inf

    @property
    def has_plan(self) -> bool:
        return self._planned is not None

    def plan(self, config: ActiveConfig) -> list[Call]:
        """Returns the call that `send_next` will make, if it is a small batch of reports."""
        if self._planned or self._outbox.due_at == math.inf:
            return []
        items = self._outbox.oldest(self._batch)
        if not items or items[0].kind == FRAME or any(item.has_unset_time for item in items):
            return []
        encoder, self._encoder = self._encoder, DeltaEncoder()
        batch = self._planned = self._batch_of(items, encoder, config)
        call = batch and self._client.reports_call(batch.reports, batch.layout, batch.since)
        return [call] if call else []

    def forget_plan(self) -> None:
        self._planned = None

    def send_next(self, config: ActiveConfig) -> bool:
        """Sends the next frame or batch of reports. Returns False if there was none."""
        if batch := self._planned:
            self._planned = None
            self._send_reports(batch)
            return True
        if config.live:  # Its frames leave as reports.
            self._too_large = math.inf
        items = self._outbox.oldest(self._batch, self._too_large)
        if not items:
            return False
        # Whatever goes wrong from here on, nothing is assumed of what the server holds.
        encoder, self._encoder = self._encoder, DeltaEncoder()
        if unset := [item for item in items if item.has_unset_time]:
            self._set_aside(unset, _UNSET_TIME)
        elif items[0].kind != FRAME:
            if batch := self._batch_of(items, encoder, config):
                self._send_reports(batch)
        elif config.live:
            self._replace_with_report(items[0], config)
        else:
            self._send_frame(items[0], config)
        return True

    def _send_frame(self, item: OutboxItem, config: ActiveConfig) -> None:
        try:
            self._client.send_frame(self.masker.masked(item, config), item.at)
        except (RefusedError, InputError) as error:
            self._set_aside([item], error)
        except BlockedError as error:
            if error.status == 413:
                self._too_large = min(self._too_large, len(item.body))
            raise
        else:
            self._remove([item])
        if len(item.body) >= self._too_large or self._outbox.due_at == math.inf:
            self._too_large = math.inf

    def _replace_with_report(self, item: OutboxItem, config: ActiveConfig) -> None:
        """Judges a frame that was still waiting when the camera went live.

        It then leaves the device only as a report.
        """
        self._backlog_observer = self._backlog_observer or Observer(self._store)
        try:
            masked = self.masker.masked(item, config)
            frame, intact = decode_image(masked), stamp_of(masked).intact
            report = self._backlog_observer.observe(frame, item.at, config, intact)
            if report is None:
                raise InputError("the camera is live but has no layout")
        except InputError as error:
            self._set_aside([item], error)
        else:
            self._outbox.replace_with_report(item, report, config.layout_digest)

    def _batch_of(
        self, items: list[OutboxItem], encoder: DeltaEncoder, config: ActiveConfig
    ) -> _Batch | None:
        """Returns None if it had to set one of them aside."""
        reports: list[Report] = []
        layout = items[0].layout_digest
        if layout != self._layout:  # Other polygons may have come under the same number.
            encoder, self._layout = DeltaEncoder(), layout
        before, since, rows = encoder.last, None, 0
        for item in items:
            if item.layout_digest != layout:
                break
            try:
                whole = _numbered(item, config)
            except InputError as error:
                self._set_aside([item], error)
                return None
            report, encoder = encoder.encode(whole)
            reports.append(whole if self._send_whole else report)
            if since is None and len(reports[-1].statuses) < len(whole.statuses):
                since = (before if before and item is items[0] else reports[0]).observed_at
            rows += len(reports[-1].statuses)
            # The server takes rows of one time for one report, so a repeat travels apart.
            if rows >= _MAX_ROWS or encoder.last is None:
                break
        return _Batch(items[: len(reports)], reports, layout, since, encoder)

    def _send_reports(self, batch: _Batch) -> None:
        items, reports, since = batch.items, batch.reports, batch.since
        try:
            self._client.send_reports(reports, batch.layout, since)
        except LinkError as error:
            if error.status == 409 and since:
                self._send_whole = True
                return
            # Halving the batch finds a bad report, and passes a proxy's limit of size or time.
            self._batch = max(1, len(reports) // 2)
            if isinstance(error, RefusedError) and len(reports) == 1:
                self._set_aside(items[:1], error)
            elif len(reports) == 1 or not isinstance(error, RefusedError | BlockedError):
                raise
        else:
            self._remove(items)
            self._encoder, self._send_whole = batch.encoder, False
            # Slowly, or every other batch would be over a proxy's limit.
            self._batch = min(self._batch * 5 // 4 + 1, MAX_REPORTS_PER_REQUEST)

    def _remove(self, items: list[OutboxItem]) -> None:
        self._outbox.remove(items)
        if self._outbox.due_at == math.inf:  # It is empty, and each observer holds megabytes.
            self._backlog_observer = None
            self.masker.rest()

    def _set_aside(self, items: list[OutboxItem], reason: object) -> None:
        for item in items:
            log.warning("set aside the %s of %s: %s", item.kind, format_time(item.at), reason)
        self._outbox.set_aside(items, str(reason))


def _numbered(item: OutboxItem, config: ActiveConfig) -> Report:
    """Returns a report under the number that the server now has for its polygons.

    Raises if the server has lost them, and its number for them is gone or means others.
    """
    report = item.report()
    if item.layout_digest == config.layout_digest:
        return replace(report, layout_version=config.layout_version)
    if (report.layout_version or 0) >= (config.layout_version or 0):
        raise InputError("it was made for polygons that the server no longer has")
    return report
