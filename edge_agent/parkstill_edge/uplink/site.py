"""The one thread and connection for all of a site's cameras, so a bad link holds up no frame."""

import logging
import threading
import time
from contextvars import Context, copy_context
from itertools import batched

from parkstill_core.wire.bundle import MAX_BUNDLED_CAMERAS
from parkstill_edge.uplink.bundler import Bundler
from parkstill_edge.uplink.camera import Uplink
from parkstill_edge.uplink.client import connect

log = logging.getLogger(__name__)

_LEAVING_SECONDS = 2
_PAUSE_SECONDS = 5


class SiteLink:
    """Serves cameras' uplinks in rounds.

    A round begins when any camera has something that cannot wait, and takes the others' waiting
    reports along in the same request. Each camera then has one step, so a backlog takes turns.
    """

    def __init__(self, server: str, wake: threading.Event) -> None:
        """`wake` is set whenever a camera may have something new to send."""
        self.http = connect(server)
        self.wake = wake
        self._bundler = Bundler(self.http)
        self._uplinks: dict[Uplink, Context] = {}
        self._in_round: dict[Uplink, Context] = {}
        self._changed = threading.Condition()
        self._closed = False
        threading.Thread(target=self._run, name="uplink", daemon=True).start()

    def add(self, uplink: Uplink) -> None:
        with self._changed:
            self._uplinks[uplink] = copy_context()  # So that the log names its camera.
        self.wake.set()

    def remove(self, uplink: Uplink) -> None:
        """A slow request under way is not waited for: its items stay queued."""
        with self._changed:
            del self._uplinks[uplink]
            self._changed.wait_for(lambda: uplink not in self._in_round, _LEAVING_SECONDS)
        uplink.close()

    def close(self) -> None:
        self._closed = True
        self.wake.set()
        self.http.close()

    def _run(self) -> None:
        while not self._closed:
            self.wake.clear()
            with self._changed:
                self._in_round = dict(self._uplinks)
            try:
                wait = self._round()
            except Exception:  # Or every camera would go on queueing, and nothing would leave.
                log.exception("the uplink failed, and goes on")
                time.sleep(_PAUSE_SECONDS)
                wait = 0
            with self._changed:
                self._in_round = {}
                self._changed.notify_all()
            self.wake.wait(min(wait, threading.TIMEOUT_MAX))

    def _round(self) -> float:
        """Serves what is due, and returns the seconds until there may be more."""
        uplinks, now = self._in_round, time.monotonic()
        due_at = {uplink: context.run(uplink.due_at) for uplink, context in uplinks.items()}
        if (soonest := min(due_at.values(), default=float("inf"))) > now:
            return soonest - now
        polling = any(uplink.polls_at <= now for uplink in uplinks)
        for group in batched(uplinks, MAX_BUNDLED_CAMERAS, strict=False):
            calls = {
                each: own for each in group if (own := uplinks[each].run(each.plan, now, polling))
            }
            try:
                self._bundler.send({uplink.client: own for uplink, own in calls.items()})
            except Exception as error:  # Whatever it is, the link must be tried again.
                for uplink in calls:
                    uplinks[uplink].run(uplink.fail, error)
            for uplink in group:
                if uplink in calls or due_at[uplink] <= now:
                    uplinks[uplink].run(uplink.step)
        return 0
