"""The main loop: take a frame, judge it, and queue the frame or its report."""

import logging
import threading
import time
from contextlib import ExitStack, closing, suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from parkstill_core.errors import InputError, ParkstillError
from parkstill_core.text.times import to_utc
from parkstill_core.wire.status import count_statuses
from parkstill_core.wire.status_csv import Report
from parkstill_edge.active_config import ActiveConfig, local_config
from parkstill_edge.clock import Clock
from parkstill_edge.faults import ActiveFaults
from parkstill_edge.observer import Observer, unknown_report
from parkstill_edge.settings import Settings
from parkstill_edge.sources.capture import Capture, Outage
from parkstill_edge.sources.opening import await_source, is_camera, open_source, public_name
from parkstill_edge.store import AgentStore, StoreError
from parkstill_edge.uplink.camera import Uplink
from parkstill_edge.uplink.masking import FrameMasker
from parkstill_edge.uplink.outbox import FRAME, REPORT, pack_report
from parkstill_edge.uplink.site import SiteLink

if TYPE_CHECKING:
    from parkstill_edge.mqtt import Publisher

log = logging.getLogger(__name__)

# With nothing new to say, a report goes this often: well inside a status's shortest life.
HEARTBEAT = timedelta(seconds=55)
_RECENT = timedelta(minutes=1)
_SAVE_EVERY_SECONDS = 3600
_FIRST_POLL_SECONDS = 5


class _StoppedError(Exception):
    """Leaves the loop in mid-frame, so that the frame does not count as taken."""


class Agent:
    """Runs one camera: its source, its judging, and its links to the server and to MQTT."""

    def __init__(self, settings: Settings, link: SiteLink | None = None) -> None:
        """`link` is the one that a site's cameras share. With none, it makes its own."""
        self._link = link
        self._settings = settings
        self._from_camera = is_camera(settings.address)
        if settings.once and self._from_camera:
            raise InputError("--once is for a folder or a video: try `parkstill-edge check`")
        self._local = (
            local_config(settings.layout, settings.model) if settings.layout else ActiveConfig()
        )
        self._clock = Clock()
        self._wake = link.wake if link else threading.Event()
        self._faults = ActiveFaults(self._wake)
        self._uplink: Uplink | None = None
        self._publisher: Publisher | None = None
        self._last_report: Report | None = None
        self._last_layout: str | None = None
        self._masker = FrameMasker()
        self._last_upload: datetime | None = None
        self._saved: tuple[ActiveConfig | None, float] = None, 0.0
        self.stop = threading.Event()

    def run(self) -> None:
        """Handles frames until `stop` is set or, with `once`, until all is sent."""
        settings = self._settings
        with suppress(_StoppedError), ExitStack() as stack:
            store = stack.enter_context(closing(AgentStore(settings.store_path)))
            if store.was_damaged:
                self._faults.set("reset", "the agent's file was damaged: its outbox is lost")
            # A site goes on without the camera, so only its fault would tell the operator.
            opening = await_source if self._link and not settings.once else open_source
            source = opening(settings, store, self._clock, self.stop)
            stack.callback(source.close)
            if settings.mqtt:
                self._publisher = stack.enter_context(closing(self._open_publisher()))
            if settings.server:
                link = self._link or stack.enter_context(
                    closing(SiteLink(str(settings.server), self._wake))
                )
                self._uplink = Uplink(
                    settings,
                    store,
                    self._clock,
                    self._faults,
                    link.http,
                    self._wake,
                    self._show_closures,
                )
                link.add(self._uplink)
                stack.callback(link.remove, self._uplink)
            observer = Observer(store)
            stack.callback(observer.save)
            log.info("reading %s", public_name(settings.address))
            if self._uplink and self._from_camera and self._config.zone is None:
                # At its first start a camera may be live already, and then stores no frame.
                self._uplink.polled_once.wait(_FIRST_POLL_SECONDS)
            elif self._uplink and not self._from_camera:
                # Recorded frames can wait to hear their time zone and whether to upload.
                self._uplink.polled_once.wait(_FIRST_POLL_SECONDS)
                while self._config.zone is None:
                    self._pause()
            for event in source:
                self._handle(event, observer)
                del event  # Or each of a site's cameras would hold a picture until its next.
            if self._uplink:
                self._uplink.finish(self.stop)
                self._check_uplink()

    def show_fault(self, code: str, detail: str | None) -> None:
        """Shows a fault of the whole site on this camera. None clears it."""
        self._faults.set(code, detail)

    @property
    def _config(self) -> ActiveConfig:
        return self._uplink.updater.active_config if self._uplink else self._local

    def _closed_spaces(self) -> set[str]:
        closures = self._config.closures
        return closures.closed_at(self._clock.corrected_now()) if closures else set()

    def _show_closures(self) -> None:
        if self._publisher:
            self._publisher.refresh()

    def _handle(self, event: Capture | Outage, observer: Observer) -> None:
        config = self._config
        try:
            if isinstance(event, Outage):
                self._faults.set("source", event.reason)
                at = event.at or self._clock.now()
                report = unknown_report(to_utc(at, config.zone) if config.zone else at, config)
                if self._from_camera or event.at:
                    self._report(report, config)
                elif report and self._publisher:
                    # The files' own time is not known, so the server is left to expire them.
                    self._publisher.publish(report.statuses)
            else:
                self._faults.set("source", None)
                self._handle_frame(event, observer, config)
        except StoreError as error:
            if not self._from_camera:
                raise  # The frame is still on disk, for the next start.
            self._faults.set("storage", str(error))

    def _handle_frame(self, capture: Capture, observer: Observer, config: ActiveConfig) -> None:
        at = capture.shot.captured_at
        at = to_utc(at, config.zone) if config.zone else at
        report = observer.observe(capture.pixels, at, config)
        self._faults.put("view", observer.view_fault)
        self._faults.set("drift", observer.drift.warning())
        # The crops keep the student's answers, which alone can show that it has recovered.
        self._report(unknown_report(at, config) if config.is_withheld else report, config)
        if self._uplink:
            crops = self._uplink.crops
            crops.offer(capture.pixels, observer.last_view, report, config, self._from_camera)
            self._uplink.pictures.offer(capture.shot, capture.pixels, config.privacy)
        if not config.live and self._upload_is_due(at):
            if masked := self._masker.of_shot(capture.shot, capture.pixels, at, observer, config):
                self._queue(FRAME, at, masked, config.mask_digest)
            self._last_upload = at
        saved_for, saved_at = self._saved
        if saved_for is not config or time.monotonic() - saved_at > _SAVE_EVERY_SECONDS:
            observer.save()
            self._saved = config, time.monotonic()

    def _upload_is_due(self, at: datetime) -> bool:
        if not self._from_camera or self._last_upload is None:
            return True
        return (at - self._last_upload).total_seconds() >= self._settings.upload_interval

    def _report(self, report: Report | None, config: ActiveConfig) -> None:
        if report is None:
            return
        if self._publisher:
            self._publisher.publish(report.statuses)
        last = self._last_report
        is_same = (
            last is not None
            and self._last_layout == config.layout_digest
            and (last.statuses, last.layout_version) == (report.statuses, report.layout_version)
        )
        if last and is_same and abs(report.observed_at - last.observed_at) < HEARTBEAT:
            return
        if config.live:
            if last is None or last.statuses != report.statuses:
                log.info("%s", count_statuses(report.statuses.values()))
            at = report.observed_at
            # With no news in it, and none of a replay behind it, it can go with the next poll.
            can_wait = is_same and abs(self._clock.now() - at) < _RECENT
            self._queue(REPORT, at, pack_report(report), config.layout_digest, can_wait)
        self._last_report, self._last_layout = report, config.layout_digest

    def _queue(
        self,
        kind: str,
        at: datetime,
        body: bytes,
        layout: str | None = None,
        can_wait: bool = False,
    ) -> None:
        if self._uplink is None:
            return
        outbox = self._uplink.outbox
        while not self._from_camera and not outbox.has_room(len(body)):
            self._pause()
        own_time = self._from_camera or self._clock.gave_unset(at)
        outbox.add(kind, at, body, self._clock.run if own_time else None, layout, can_wait=can_wait)
        self._faults.set("storage", None)

    def _pause(self) -> None:
        """Waits briefly for the uplink, and raises if it has given up or `stop` is set."""
        self._check_uplink()
        if self.stop.wait(0.05):
            raise _StoppedError

    def _check_uplink(self) -> None:
        if self._uplink and self._uplink.gave_up:
            waiting = len(self._uplink.outbox)
            kept = f" ({waiting} items stay in the outbox for the next run)" if waiting else ""
            raise ParkstillError(f"{self._uplink.gave_up}{kept}")

    def _open_publisher(self) -> Publisher:
        try:
            from parkstill_edge.mqtt import Publisher
        except ModuleNotFoundError as error:
            raise InputError("--mqtt needs an extra: pip install 'parkstill[mqtt]'") from error
        return Publisher(self._settings, self._faults, self._closed_spaces)
