"""Runs all of a site's cameras in one process, and follows changes to its file."""

import logging
import math
import threading
import time
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from parkstill_core.errors import InputError, ParkstillError
from parkstill_edge.agent import Agent
from parkstill_edge.backoff import backoff_seconds
from parkstill_edge.crashes import CrashRecord
from parkstill_edge.identity import short_hash
from parkstill_edge.logs import CAMERA
from parkstill_edge.memory import return_freed_memory
from parkstill_edge.settings import Settings
from parkstill_edge.site_file import parse_site, read_site_file
from parkstill_edge.sources.opening import DEFAULT_INTERVAL, is_camera
from parkstill_edge.uplink.site import SiteLink

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
_LOOKS_A_TRIM = 60
_STOPPING_SECONDS = 4.0
_LONGEST_WAIT = 300.0
_MINUTES_AFTER_CRASH = 10


class _CameraThread(threading.Thread):
    """Runs one camera's agent, and starts it again whenever it fails.

    It shares no lock or queue with another camera's frames, so it can hold none of them up.
    """

    def __init__(
        self, settings: Settings, link: SiteLink | None, delay: float, crashes: CrashRecord | None
    ) -> None:
        # A daemon, so that a camera that hangs cannot keep the process from ending.
        super().__init__(name=f"camera {settings.camera}", daemon=True)
        self.settings = settings
        self.agent: Agent | None = None
        self.has_failed = False
        self.stopping = threading.Event()
        self._link, self._delay, self._crashes = link, delay, crashes

    def stop(self) -> None:
        self.stopping.set()
        if self.agent:
            self.agent.stop.set()

    def run(self) -> None:
        CAMERA.set(self.settings.camera)
        wait, failures = self._delay, 0
        if crashes := self._crashes:
            crashes.note_thread(self.settings.camera)
            if crashes.last_culprit == self.settings.camera and not self.settings.once:
                log.error(
                    "its decoder crashed the agent, so it waits %d minutes", _MINUTES_AFTER_CRASH
                )
                wait, crashes.last_culprit = 60 * _MINUTES_AFTER_CRASH, None
        while not self.stopping.wait(wait):
            started = time.monotonic()
            try:
                self.agent = Agent(self.settings, self._link)
                if not self.stopping.is_set():
                    self.agent.run()
                return
            except Exception as error:  # Whatever it is, the other cameras go on.
                log.error("%s", error, exc_info=not isinstance(error, ParkstillError | OSError))
            if self.settings.once:
                self.has_failed = True
                return
            failures = 1 if time.monotonic() - started > _LONGEST_WAIT else failures + 1
            wait = backoff_seconds(failures, LOOK_SECONDS, _LONGEST_WAIT)


class Site:
    """Keeps a thread running for each camera in the file, with the settings that it has there."""

    def __init__(self, path: Path, flags: Mapping[str, Any]) -> None:
        """Raises if the file is bad. Later, a bad file leaves the cameras as they were."""
        self._path, self._flags = path, flags
        self._last_read: bytes | None = read_site_file(path)
        self._in_use: bytes | None = self._last_read
        self._wanted = parse_site(self._last_read, path, flags)
        self._problem: str | None = None
        self._threads: dict[str, _CameraThread] = {}
        self._links: dict[str, SiteLink] = {}
        self._crashes: CrashRecord | None = None
        self.stop = threading.Event()
        if path.stat().st_mode & 0o004:
            log.warning("%s holds secrets, and every user can read it: chmod o= it", path)

    def record_crashes(self) -> None:
        """Takes over the process's fatal signals, and holds back a camera that caused the last."""
        folder = next(iter(self._wanted.values())).store_path.parent
        name = short_hash(str(self._path.absolute()))
        self._crashes = CrashRecord(folder / f"site-{name}.threads")

    def run(self) -> None:
        """Runs until `stop` is set, or every source has ended, as videos and `once` do."""
        try:
            self._follow_wanted()
            for look in count(1):
                if self.stop.wait(LOOK_SECONDS):
                    break
                if look % _LOOKS_A_TRIM == 0:
                    return_freed_memory()
                self._reread()
                self._follow_wanted()
                if not any(thread.is_alive() for thread in self._threads.values()):
                    break
        finally:
            self._stop_all()
        if failed := [name for name, thread in self._threads.items() if thread.has_failed]:
            raise ParkstillError(f"not everything was sent for {', '.join(failed)}: see above")

    def _reread(self) -> None:
        """Takes up the file once two looks find the same, so never one that is half saved."""
        before, self._last_read = self._last_read, None
        try:
            data = self._last_read = read_site_file(self._path)
            if data == before != self._in_use:
                self._in_use = data
                self._wanted, self._problem = parse_site(data, self._path, self._flags), None
                log.info("%s has changed, and lists %d cameras", self._path, len(self._wanted))
        except InputError as error:
            self._problem = f"{error} (the last good file is still in use)"
        except OSError as error:
            if before is None:
                self._in_use, self._problem = None, f"{self._path}: {error.strerror}"

    def _follow_wanted(self) -> None:
        for name, thread in list(self._threads.items()):
            if thread.settings != self._wanted.get(name):
                thread.stop()
            # Its successor waits for it to let go of the store, without holding up this loop.
            if thread.stopping.is_set() and not thread.is_alive():
                del self._threads[name]
            elif thread.agent:
                with CAMERA.set(name):
                    thread.agent.show_fault("site_file", self._problem)
        new = [settings for name, settings in self._wanted.items() if name not in self._threads]
        for place, settings in enumerate(new):
            # Spread over an interval, the cameras seldom hold a decoded picture at the same time.
            spread = min(settings.interval or math.inf, DEFAULT_INTERVAL)
            delay = is_camera(settings.address) * spread * place / len(new)
            thread = _CameraThread(settings, self._link_for(settings), delay, self._crashes)
            self._threads[settings.camera] = thread
            thread.start()

    def _link_for(self, settings: Settings) -> SiteLink | None:
        if settings.server is None:
            return None
        if (server := str(settings.server)) not in self._links:
            self._links[server] = SiteLink(server, threading.Event())
        return self._links[server]

    def _stop_all(self) -> None:
        for thread in self._threads.values():
            thread.stop()
        deadline = time.monotonic() + _STOPPING_SECONDS
        for thread in self._threads.values():
            thread.join(deadline - time.monotonic())
        for link in self._links.values():
            link.close()
