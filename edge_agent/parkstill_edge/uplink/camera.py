"""One camera's side of the link: what it has to send, and when it polls."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import httpx2

from parkstill_core.errors import ParkstillError
from parkstill_core.wire.bundle import Call
from parkstill_core.wire.protocol import AgentHealth
from parkstill_edge.backoff import backoff_seconds
from parkstill_edge.clock import Clock
from parkstill_edge.faults import ActiveFaults
from parkstill_edge.settings import Settings
from parkstill_edge.store import AgentStore, StoreError
from parkstill_edge.uplink.client import BlockedError, LinkError, RefusedError, ServerClient
from parkstill_edge.uplink.crops import CropSender
from parkstill_edge.uplink.outbox import Outbox
from parkstill_edge.uplink.pictures import PictureSender
from parkstill_edge.uplink.sender import Sender
from parkstill_edge.uplink.timekeeping import Timekeeper
from parkstill_edge.uplink.updates import Updater

log = logging.getLogger(__name__)

_LONGEST_WAIT = 300.0
_ONCE_GIVES_UP_AFTER = 6


class Uplink:
    """Polls the server and sends it the outbox, a step at a time, in a `SiteLink`'s thread."""

    def __init__(
        self,
        settings: Settings,
        store: AgentStore,
        clock: Clock,
        faults: ActiveFaults,
        http: httpx2.Client,
        wake: threading.Event,
        on_poll: Callable[[], None],
    ) -> None:
        """`wake` is set whenever there is something new to send.

        `on_poll` is called after each poll, whether or not the server answered.
        """
        self._on_poll = on_poll
        self._settings = settings
        self._clock = clock
        self._faults = faults
        self._wake = wake
        self.client = ServerClient(settings, clock, http, as_agent=True)
        self._timekeeper = Timekeeper(clock, store, faults)
        self.outbox = Outbox(store, round(settings.outbox_mb * 2**20), wake)
        self.updater = Updater(settings, self.client, store, self.outbox, faults)
        self._sender = Sender(self.client, self.outbox, store)
        self.crops = CropSender(self.client, clock, wake)
        self.pictures = PictureSender(self.client, wake)
        self._health_sent: AgentHealth | None = None
        self._had_trouble = False
        self._next_poll = self._retry_at = self._round_at = 0.0
        self._failures, self._last_problem = 0, ""
        self._finishing = False
        self._finished = threading.Event()
        self.polled_once = threading.Event()
        """Set once the first poll has ended, well or badly."""
        self.gave_up: Exception | None = None

    def finish(self, stop: threading.Event) -> None:
        """Waits until all is sent, or `--once` has given up, or `stop` is set."""
        self._finishing = True
        self._wake.set()
        while not (self._finished.wait(0.1) or stop.is_set()):
            pass

    def close(self) -> None:
        self._finished.set()
        self._correct_times_if_able()

    @property
    def polls_at(self) -> float:
        return math.inf if self._finished.is_set() else max(self._next_poll, self._retry_at)

    def due_at(self) -> float:
        """When it next needs a step, by the monotonic clock."""
        if self._finished.is_set():
            return math.inf
        if self.polled_once.is_set() and self._sender.masker.is_behind(self.updater.active_config):
            return 0
        is_urgent = self._finishing or self.pictures.is_ready or self._health() != self._health_sent
        # Whatever `_step` sends must be here too, or it waits for the next poll.
        soonest = min(self._next_poll, self.outbox.due_at, self.crops.due_at)
        return max(self._retry_at, 0 if is_urgent else soonest)

    def plan(self, now: float, polling: bool) -> list[Call]:
        """Returns the calls of the next step that can share a request with other cameras'.

        While others are `polling`, a poll that is near is made early, so they soon keep step.
        After trouble there are none: the poll must then come before anything is sent.
        """
        self._round_at = now
        if self._had_trouble or self._finished.is_set():
            return []
        calls = []
        try:
            if self.polled_once.is_set():
                self._correct_times()
                calls += self._sender.plan(self.updater.active_config)
        except Exception as error:
            self.fail(error)
            return []
        if polling and self._next_poll - now <= self._settings.poll / 2:
            self._next_poll = 0.0
            calls += self.updater.plan()
        return calls

    def step(self) -> None:
        """Polls if that is due, and sends one frame or batch of reports."""
        if self.polled_once.is_set():  # Also while backing off: the server may be away for days.
            self._sender.masker.catch_up(self.updater.active_config)
        if time.monotonic() < self._retry_at or self._finished.is_set():
            return
        finishing = self._finishing
        try:
            busy = self._step()
        except Exception as error:  # Whatever it is, the link must be tried again.
            self.fail(error)
            return
        finally:
            self.client.forget_answers()
        if not self._sender.holds_frames_back:  # Or they would be tried again without a pause.
            self._faults.set("proxy", None)
            if self._failures:
                log.info("the server answers again")
            self._failures, self._last_problem = 0, ""
        busy = busy or self._health() != self._health_sent
        if finishing and not busy:
            self._finished.set()

    def fail(self, error: Exception) -> None:
        """Gives up the step, and backs off."""
        self._sender.forget_plan()
        self.polled_once.set()
        if isinstance(error, BlockedError):
            self._faults.set("proxy", f"{error}. What it refuses waits in the outbox")
        elif str(error) != self._last_problem and not self._finished.is_set():
            log.warning("%s", error, exc_info=None if isinstance(error, ParkstillError) else error)
        self._failures, self._last_problem = self._failures + 1, str(error)
        self._back_off(error, self._failures)

    def _step(self) -> bool:
        # Reports that were planned went before the poll, and must be settled before it too.
        busy = self._sender.has_plan and self._send_next()
        if self._round_at >= self._next_poll:
            self._poll()
        self._correct_times()
        self._send_health()
        self.pictures.send(self.updater.active_config.privacy)
        return busy or self._send_next()

    def _send_next(self) -> bool:
        losses = self.outbox.losses
        is_due = self._sender.has_plan or self._finishing or self.outbox.due_at <= time.monotonic()
        busy = is_due and self._sender.send_next(self.updater.active_config)
        busy = self.crops.send_next(self.updater.active_config) or busy
        if self.outbox.losses.set_aside != losses.set_aside:
            self._had_trouble = True
        return busy

    def _correct_times(self) -> None:
        if self._clock.offset:  # Nothing may leave with a time that is known to be wrong.
            self._timekeeper.correct_times()
        else:
            self._correct_times_if_able()

    def _poll(self) -> None:
        self._correct_times_if_able()  # The server may stay away until the device restarts.
        try:
            changed = self.updater.poll(self._had_trouble)
        finally:
            self._on_poll()
        if changed or self._had_trouble:
            self._health_sent = None  # The server may have been restored, and have lost it.
        self._had_trouble = False
        self.polled_once.set()
        if self.client.time_is_in_doubt:
            self.client.ask_time(self._health())
        self._timekeeper.note_date(self.client.date_ahead)
        self._next_poll = self._round_at + self._settings.poll  # The same for the whole round.

    def _correct_times_if_able(self) -> None:
        with suppress(StoreError):
            self._timekeeper.correct_times()

    def _health(self) -> AgentHealth:
        losses = self.outbox.losses
        self._faults.set("gap", losses.recent_gap())
        self._faults.set("set_aside", self.outbox.recent_set_aside())
        return AgentHealth(
            faults=self._faults.current(), set_aside=losses.set_aside, dropped=losses.dropped
        )

    def _send_health(self) -> None:
        if (health := self._health()) == self._health_sent:
            return
        try:
            self.client.send_health(health)
        except (RefusedError, BlockedError) as error:  # Reports must not wait behind it.
            log.warning("%s", error)
            self._had_trouble = True
        self._health_sent = health

    def _back_off(self, error: Exception, failures: int) -> None:
        # Poll before sending again: the camera may have gone live in the meantime.
        self._next_poll, self._had_trouble = 0.0, True
        link = error if isinstance(error, LinkError) else LinkError(str(error))
        permanent = link.status in (401, 403, 404) or failures >= _ONCE_GIVES_UP_AFTER
        if self._settings.once and permanent and not link.retry_after:
            self.gave_up = error
            self._finished.set()
        poll = self._settings.poll
        wait = backoff_seconds(failures, min(1, poll), min(_LONGEST_WAIT, 10 * poll))
        self._retry_at = time.monotonic() + link.retry_after + wait
