"""Limits on connections: how many may be open, and how long one may keep the server waiting.

uvicorn times only the pause between two requests, and accepts until it has no file left.
"""

import asyncio
import resource
from collections import OrderedDict
from functools import cached_property
from typing import Self

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEAD_SECONDS = 20.0
STALL_SECONDS = 60.0
MAX_HEAD_BYTES = 64 * 2**10
_MAX_FILES = 32_768


def raise_file_limit() -> None:
    """Lifts the soft limit on open files, which systemd and most shells leave at 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if _capped(soft) < _capped(hard):
        resource.setrlimit(resource.RLIMIT_NOFILE, (_capped(hard), hard))


def share_of_files(share: float) -> int:
    """Returns that share of the files that this process may have open."""
    return int(share * _capped(resource.getrlimit(resource.RLIMIT_NOFILE)[0]))


def _capped(limit: int) -> int:
    return _MAX_FILES if limit == resource.RLIM_INFINITY else min(limit, _MAX_FILES)


class LimitedConnection(HttpToolsProtocol):
    """A connection that is closed when its peer stalls, or when a newer one needs its file."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._head_bytes: int | None = 0  # None while a body arrives.
        self._is_in_head = False
        self._open[self] = self.loop.time()
        self._timer = self.loop.call_later(HEAD_SECONDS, self._check)
        # The other files are for the database, the store and the logs.
        if len(self._open) > share_of_files(7 / 8):
            next(each for each in self._open if each._waits_for_peer())._drop()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        self._open.pop(self, None)
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        super().data_received(data)
        if (self._head_bytes or 0) > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are over {MAX_HEAD_BYTES // 2**10} KB.")

    # Bytes of a head are no progress, or one byte a second would hold a connection for ever.
    def on_message_begin(self) -> None:
        self._is_in_head = True
        self._note_progress()
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes, self._is_in_head = None, False
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if not self.cycle.response_complete:
            self._note_progress()
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()

    def on_response_complete(self) -> None:
        self._note_progress()
        super().on_response_complete()

    def resume_writing(self) -> None:
        self._note_progress()
        super().resume_writing()

    @cached_property
    def _open(self) -> OrderedDict[Self, float]:
        """The server's connections, each with the time of its last progress, oldest first."""
        connections: OrderedDict[Self, float] = self.app_state.setdefault(__name__, OrderedDict())
        return connections

    def _note_progress(self) -> None:
        if self in self._open:
            self._open[self] = self.loop.time()
            self._open.move_to_end(self)

    def _waits_for_peer(self) -> bool:
        if self._is_between_requests() or self.transport.get_write_buffer_size():
            return True
        return self.cycle.more_body and not self.flow.read_paused

    def _is_between_requests(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _patience(self) -> float:
        """Returns how many seconds the peer may go without progress."""
        if self.transport.get_write_buffer_size() or not self._is_between_requests():
            return STALL_SECONDS
        is_kept_alive = self.timeout_keep_alive_task and not self._is_in_head
        return self.timeout_keep_alive if is_kept_alive else HEAD_SECONDS

    def _check(self) -> None:
        if not self._waits_for_peer():
            self._note_progress()
        left = self._open[self] + self._patience() - self.loop.time()
        if left <= 0:
            self._drop()
        else:
            self._timer = self.loop.call_later(min(left, HEAD_SECONDS), self._check)

    def _drop(self) -> None:
        self._timer.cancel()
        del self._open[self]
        self.transport.abort()
