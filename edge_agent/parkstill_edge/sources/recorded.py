"""Reads frames from a folder or a video, and remembers across restarts which were taken."""

import logging
import os
import threading
import time
from collections.abc import Set
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from parkstill_core.errors import AmbiguousDateError, DamagedPictureError, InputError
from parkstill_core.media.footage import (
    Shot,
    capture_order,
    describe_times,
    file_shot,
    image_files,
    read_footage,
)
from parkstill_core.text.times import shared_orders
from parkstill_core.wire.status import MAX_STATUS_LIFE
from parkstill_edge.settings import Settings
from parkstill_edge.sources.capture import FAILURES_FOR_OUTAGE, Capture, Outage, Source
from parkstill_edge.store import CAMERA_EPOCH, AgentStore

log = logging.getLogger(__name__)

_SCAN_SHARE = 0.004  # Of a core, however large the folder grows.
_SHORTEST_SCAN_GAP = 0.25
_NO_IMAGES = "holds no JPEG, PNG, WebP or BMP images"


def watch_folder(
    folder: Path, settings: Settings, store: AgentStore, stop: threading.Event
) -> Source:
    """Yields every new file, oldest first, or without `replay` only the newest."""
    with store.transaction() as db:
        taken = {file for (file,) in db.execute("SELECT file FROM taken")}
    throttle = _Throttle(settings.interval or 0)
    failures, last_file_at = 0, time.monotonic()
    is_first_scan, was_ever_used = True, bool(taken)
    while not stop.is_set():
        if (epoch := store.get(CAMERA_EPOCH)) and epoch != store.get("taken_epoch"):
            _forget(store, taken, set(taken))  # A new camera has had none of them.
            store.put(taken_epoch=epoch)
            throttle = _Throttle(settings.interval or 0)
        started = time.thread_time()
        present, new = _scan(folder, taken)
        scan_seconds = time.thread_time() - started
        if settings.once and not present:
            raise InputError(f"{folder} {_NO_IMAGES}")
        if is_first_scan and not present:
            log.warning("%s %s yet: waiting for the first", folder, _NO_IMAGES)
        is_first_scan, was_ever_used = False, was_ever_used or bool(present)
        if settings.once and not new:
            log.info("an earlier run took every file: give another --data-dir to replay them")
        if present and (gone := taken - present):  # An empty folder may be a mount that is down.
            _forget(store, taken, gone)
        if not settings.replay:
            _remember(store, taken, [key for key, _ in new[:-1]])
            new = new[-1:]
        # One such file is a camera's overwritten snapshot. Many are footage that loses its days.
        if len(new) > 2 and (note := describe_times(shot for _, shot in new)):
            log.warning("%s", note)
        for key, found in new:
            if stop.is_set():
                return
            if shot := throttle.admit(found):
                try:
                    # Read once: by the time of its upload the camera may have replaced the file.
                    shot = replace(shot, content=shot.data())
                    pixels = shot.pixels()
                    failures = 0
                    yield Capture(shot, pixels)
                    del pixels  # The next file may be a long time coming.
                except InputError as error:
                    log.warning("skipped %s: %s", shot.name, error)
                    failures += 1
                    if failures == FAILURES_FOR_OUTAGE:
                        yield Outage(f"the folder's files are not pictures: {error}")
            _remember(store, taken, [key])
            last_file_at = time.monotonic()
        if settings.once:
            return
        waited = time.monotonic() - last_file_at
        if not was_ever_used and waited > settings.source_timeout:
            yield Outage(f"the folder {_NO_IMAGES}")
        elif waited > MAX_STATUS_LIFE.total_seconds():
            yield Outage("the folder has stopped getting new pictures")
        stop.wait(max(_SHORTEST_SCAN_GAP, scan_seconds / _SCAN_SHARE))


def replay_file(path: Path, interval: float, store: AgentStore, stop: threading.Event) -> Source:
    """Yields a video's frame for each `interval` of its own time, from where it last stopped."""
    key = (store.get(CAMERA_EPOCH) or b"") + _key(str(path.resolve()), path.stat()) + b"#"
    saved = store.get("video") or b""
    done = float(saved.removeprefix(key)) if saved.startswith(key) else float("-inf")
    for shot in read_footage(path, interval):
        if stop.is_set():
            return
        if (moment := shot.captured_at.timestamp()) > done:
            try:
                yield Capture(shot, shot.pixels())
            except DamagedPictureError as damage:
                yield Outage(str(damage), shot.captured_at)
            store.put(video=key + repr(moment).encode())


class _Throttle:
    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._last: datetime | None = None
        self._last_own = 0.0

    def admit(self, shot: Shot) -> Shot | None:
        """Passes a frame on, or returns None if it comes too soon after the last.

        No two frames get the same millisecond.
        """
        own = shot.captured_at.timestamp()
        if self._last:
            gap = own - self._last.timestamp()
            if 0 < gap < self._interval:
                return None
            # Files copied together share a time, and the server keeps one frame for each time.
            if own >= self._last_own and gap < 0.001:
                shot = replace(shot, captured_at=self._last + timedelta(milliseconds=1))
        self._last, self._last_own = shot.captured_at, own
        return shot


def _scan(folder: Path, taken: set[bytes]) -> tuple[Set[bytes], list[tuple[bytes, Shot]]]:
    names, new = {}, {}
    for entry in image_files(folder.resolve()):
        with suppress(OSError):  # Cameras delete their old files.
            key = _key(entry.path, entry.stat())
            names[key] = entry.name
            if key not in taken:
                new[key] = Path(entry.path)
    try:
        return names.keys(), _in_order(new, shared_orders(path.stem for path in new.values()))
    except AmbiguousDateError:  # Reading every old name too is slower, and seldom needed.
        return names.keys(), _in_order(new, shared_orders(names.values()))


def _in_order(paths: dict[bytes, Path], date_orders: Set[str]) -> list[tuple[bytes, Shot]]:
    shots = []
    for key, path in paths.items():
        with suppress(OSError):
            shots.append((key, file_shot(path, date_orders, need_time=True)))
    return sorted(shots, key=lambda pair: capture_order(pair[1]))


def _key(path: str, stat: os.stat_result) -> bytes:
    """Identifies a file by its path, size and time of change.

    So one that was half written or overwritten is read again.
    """
    return os.fsencode(f"{path}|{stat.st_size}|{stat.st_mtime_ns}")


def _remember(store: AgentStore, taken: set[bytes], keys: list[bytes]) -> None:
    with store.transaction() as db:
        db.executemany("REPLACE INTO taken VALUES (?)", [[key] for key in keys])
    taken.update(keys)


def _forget(store: AgentStore, taken: set[bytes], keys: set[bytes]) -> None:
    with store.transaction() as db:
        db.executemany("DELETE FROM taken WHERE file = ?", [[key] for key in keys])
    taken -= keys
