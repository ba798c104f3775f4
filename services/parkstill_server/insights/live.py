"""The event stream. Each process polls the database, so it sees what any other stored.

Polling also catches what no request announces: a status that expires, or a closure that begins.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import structlog
from pydantic_core import to_json
from sqlalchemy import select
from sse_starlette import ServerSentEvent

from parkstill_server.backend import Backend
from parkstill_server.base.errors import BusyError, UnauthenticatedError
from parkstill_server.occupancy.present import Occupancy, occupancy_of, snapshots_of
from parkstill_server.sites.lots import LotFilter
from parkstill_server.sites.tables import lots

_POLL_SECONDS = 1
_KEY_CHECKS_AT_ONCE = 8


@dataclass(frozen=True)
class Key:
    """A caller's key or sign-in. Streams that have the same one share its checks."""

    credentials: tuple[str | None, ...] = field(repr=False)
    check: Callable[[], Awaitable[None]] = field(compare=False)
    visible: LotFilter = field(default_factory=LotFilter)


class _Topic(NamedTuple):
    lot_id: str | None
    visible: LotFilter


@dataclass(frozen=True)
class _View:
    """What the streams of one topic are shown."""

    lot_id: str | None = None
    lots: Mapping[str, Occupancy] = field(default_factory=dict)
    statuses: Mapping[str, str] = field(default_factory=dict)

    def events_since(self, sent: _View) -> bytes:
        events = [
            _event("occupancy", occupancy)
            for id_, occupancy in self.lots.items()
            if occupancy != sent.lots.get(id_)
        ]
        if self.statuses != sent.statuses:
            gone = dict.fromkeys(sent.statuses.keys() - self.statuses.keys())
            changed = gone | dict(self.statuses.items() - sent.statuses.items())
            events.append(_event("spaces", {"lot": self.lot_id, "statuses": changed}))
        return b"".join(events)

    @cached_property
    def opening_events(self) -> bytes:
        return self.events_since(_View())


type _Stream = asyncio.Queue[bytes]


@dataclass
class _Audience:
    streams: dict[_Stream, Key | None] = field(default_factory=dict)
    view: _View | None = None


class LiveEvents:
    """Serves event streams from one poll a second, which encodes each change once.

    A stream sleeps until there is something to send.
    """

    def __init__(self, backend: Backend, max_keyless: int, max_keyed: int) -> None:
        self._backend = backend
        self._room = Counter({True: max_keyless, False: max_keyed})
        self._audiences: dict[_Topic, _Audience] = {}
        self._poller: asyncio.Task[None] | None = None
        self._new_topic = asyncio.Event()

    def open(self, lot_id: str | None, key: Key | None, seconds: float) -> AsyncIterator[bytes]:
        """Returns one caller's encoded events. A caller with no key sees published lots alone."""
        if self._room[key is None] <= 0:
            raise BusyError("too many event streams are open: ask for the occupancy instead")
        visible = key.visible if key else LotFilter(only_published=True)
        return self._stream(_Topic(lot_id, visible), key, seconds)

    async def _stream(self, topic: _Topic, key: Key | None, seconds: float) -> AsyncIterator[bytes]:
        deadline = asyncio.get_running_loop().time() + seconds
        stream: _Stream = asyncio.Queue()
        if not self._audiences:
            self._new_topic = asyncio.Event()
            self._poller = asyncio.create_task(self._follow())
        audience = self._audiences.setdefault(topic, _Audience())
        audience.streams[stream] = key
        self._room[key is None] -= 1
        if audience.view is None:
            self._new_topic.set()
        else:
            stream.put_nowait(audience.view.opening_events)
        try:
            with suppress(asyncio.QueueShutDown, TimeoutError):
                yield await stream.get()
                while True:
                    async with asyncio.timeout_at(deadline):
                        events = await stream.get()
                    yield events
        finally:
            self._room[key is None] += 1
            del audience.streams[stream]
            if not audience.streams:
                del self._audiences[topic]
            if not self._audiences and self._poller:
                self._poller.cancel()

    async def _follow(self) -> None:
        """Polls every topic once a second, and a new one at once."""
        due = 0.0
        while True:
            self._new_topic.clear()
            is_due = time.monotonic() >= due
            wanted = {t: each for t, each in self._audiences.items() if is_due or not each.view}
            try:
                await self._poll(wanted)
            except Exception as error:  # A client's next try gets a refusal that says why.
                structlog.get_logger().warning("event streams ended", reason=type(error).__name__)
                for audience in wanted.values():
                    _end(audience)
            if is_due:
                due = time.monotonic() + _POLL_SECONDS
            with suppress(TimeoutError):
                await asyncio.wait_for(self._new_topic.wait(), due - time.monotonic())

    async def _poll(self, audiences: Mapping[_Topic, _Audience]) -> None:
        views = await asyncio.to_thread(self._read, audiences.keys())
        # After the read, so that nothing from after a revocation is sent.
        ended = await _ended({k for each in audiences.values() for k in each.streams.values() if k})
        for topic, audience in audiences.items():
            if (view := views.get(topic)) is None:
                _end(audience)
                continue
            is_first = audience.view is None
            events = view.events_since(audience.view) if audience.view else view.opening_events
            audience.view = view
            for stream, key in audience.streams.items():
                if key in ended:
                    stream.shutdown()
                elif events or is_first:
                    with suppress(asyncio.QueueShutDown):
                        stream.put_nowait(events)

    def _read(self, topics: Collection[_Topic]) -> dict[_Topic, _View]:
        """Returns each topic's view. A lot that its callers may no longer see has none."""
        with self._backend.database.read() as connection:
            query = select(lots.c.id, lots.c.published).order_by(lots.c.id)
            if None not in (named := {topic.lot_id for topic in topics}):
                query = query.where(lots.c.id.in_(named))
            published = dict(connection.execute(query).all())
            shown = {
                topic: [
                    id_
                    for id_ in ({topic.lot_id} & published.keys() if topic.lot_id else published)
                    if topic.visible.admits(id_, published[id_])
                ]
                for topic in topics
            }
            wanted = list({id_ for ids in shown.values() for id_ in ids})
            snapshots = snapshots_of(connection, self._backend.layouts, wanted)
            now = {id_: occupancy_of(snapshot) for id_, snapshot in snapshots.items()}
            return {
                topic: _View(
                    topic.lot_id,
                    {id_: now[id_] for id_ in ids},
                    snapshots[topic.lot_id].statuses() if topic.lot_id else {},
                )
                for topic, ids in shown.items()
                if ids or not topic.lot_id
            }


async def _ended(keys: Collection[Key]) -> set[Key]:
    ended = set()
    turns = asyncio.Semaphore(_KEY_CHECKS_AT_ONCE)

    async def check(key: Key) -> None:
        try:
            async with turns:
                await key.check()
        except UnauthenticatedError:
            ended.add(key)

    await asyncio.gather(*map(check, keys))
    return ended


def _end(audience: _Audience) -> None:
    audience.view = None
    for stream in audience.streams:
        stream.shutdown()


def _event(name: str, data: object) -> bytes:
    return ServerSentEvent(to_json(data).decode(), event=name).encode()
