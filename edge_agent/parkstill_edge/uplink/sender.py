"""Empties the outbox, one request at a time."""

import logging

from parkstill_core.errors import InputError
from parkstill_core.media.images import decode_image
from parkstill_core.text.times import format_time
from parkstill_core.wire.protocol import MAX_REPORTS_PER_REQUEST
from parkstill_edge.active_config import ActiveConfig
from parkstill_edge.observer import Observer
from parkstill_edge.store import AgentStore
from parkstill_edge.uplink.client import RefusedError, ServerClient
from parkstill_edge.uplink.deltas import DeltaEncoder
from parkstill_edge.uplink.outbox import FRAME, Outbox, OutboxItem

log = logging.getLogger(__name__)

_MAX_ROWS = 20_000  # Keeps a request small in memory, and far under the server's limit.


class Sender:
    def __init__(self, client: ServerClient, outbox: Outbox, store: AgentStore) -> None:
        self._client = client
        self._outbox = outbox
        self._store = store
        self._encoder = DeltaEncoder()
        self._batch = MAX_REPORTS_PER_REQUEST
        self._backlog_observer: Observer | None = None

    def send_next(self, config: ActiveConfig) -> bool:
        """Sends the next frame or batch of reports. Returns False if there was none."""
        items = self._outbox.oldest(self._batch)
        if not items:
            self._backlog_observer = None
            return False
        # Whatever goes wrong from here on, nothing is assumed of what the server holds.
        encoder, self._encoder = self._encoder, DeltaEncoder()
        if items[0].kind != FRAME:
            self._send_reports(items, encoder)
        elif config.live:
            self._replace_with_report(items[0], config)
        else:
            self._send_frame(items[0])
        return True

    def _send_frame(self, item: OutboxItem) -> None:
        try:
            self._client.send_frame(item.body, item.at)
        except RefusedError as error:
            self._set_aside(item, error)
        else:
            self._outbox.remove([item])

    def _replace_with_report(self, item: OutboxItem, config: ActiveConfig) -> None:
        """Judges a frame that was still waiting when the camera went live.

        It then leaves the device only as a report.
        """
        self._backlog_observer = self._backlog_observer or Observer(self._store)
        try:
            report = self._backlog_observer.observe(decode_image(item.body), item.at, config)
            if report is None:
                raise InputError("the camera is live but has no layout")
        except InputError as error:
            self._set_aside(item, error)
        else:
            self._outbox.replace_with_report(item, report)

    def _send_reports(self, items: list[OutboxItem], encoder: DeltaEncoder) -> None:
        reports, rows = [], 0
        for item in items:
            try:
                report, encoder = encoder.encode(item.report())
            except InputError as error:
                self._set_aside(item, error)
                return
            reports.append(report)
            rows += len(report.statuses)
            # The server takes rows of one time for one report, so a repeat travels apart.
            if rows >= _MAX_ROWS or encoder.last is None:
                break
        try:
            self._client.send_reports(reports)
        except RefusedError as error:
            # Halving the batch finds the bad report, and lets the good ones through.
            self._batch = max(1, len(reports) // 2)
            if len(reports) == 1:
                self._set_aside(items[0], error)
        else:
            self._outbox.remove(items[: len(reports)])
            self._encoder = encoder
            self._batch = min(2 * self._batch, MAX_REPORTS_PER_REQUEST)

    def _set_aside(self, item: OutboxItem, error: Exception) -> None:
        log.warning("set aside the %s of %s: %s", item.kind, format_time(item.at), error)
        self._outbox.set_aside(item, str(error))
