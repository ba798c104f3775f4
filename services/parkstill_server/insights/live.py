"""The event stream. Each process polls the database, so it sees what any other stored.

Polling also catches what no request announces: a status that expires, or a closure that begins.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import NamedTuple

from cachetools import TTLCache
from pydantic_core import to_json
from sqlalchemy.exc import SQLAlchemyError
from sse_starlette import ServerSentEvent

from parkstill_server.backend import Backend
from parkstill_server.base.errors import UnauthenticatedError
from parkstill_server.base.fields import Page
from parkstill_server.occupancy.present import Occupancy, occupancy_of, snapshots_of
from parkstill_server.sites.lots import get_lot, list_lots

_POLL_SECONDS = 1
_WAKE_SECONDS = 0.25


class _Poll(NamedTuple):
    lots: Mapping[str, Occupancy] = {}
    published: frozenset[str] = frozenset()
    statuses: Mapping[str, str] = {}
    """Each space's status, filled only for a poll of one lot."""


class LiveEvents:
    """Serves event streams. All those of a lot, or of the city, share one poll a second."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._polls: TTLCache[str | None, asyncio.Task[_Poll]] = TTLCache(10_000, _POLL_SECONDS)

    async def stream(
        self, lot_id: str | None, check_key: Callable[[], Awaitable[None]] | None, seconds: float
    ) -> AsyncIterator[ServerSentEvent]:
        """Yields one caller's events. A caller with no key to check sees published lots alone."""
        only_published = check_key is None
        deadline = time.monotonic() + seconds
        sent = _Poll()
        while True:
            try:
                poll = await self._poll(lot_id)
                if check_key and poll is not sent:
                    await check_key()  # After the poll, so nothing from after a revocation is sent.
            except SQLAlchemyError, UnauthenticatedError:
                return  # The client's next try gets a refusal that says why.
            if poll is not sent:
                if only_published and lot_id and lot_id not in poll.published:
                    return
                for id_, occupancy in poll.lots.items():
                    may_see = id_ in poll.published or not only_published
                    newly_published = only_published and id_ not in sent.published
                    if may_see and (newly_published or occupancy != sent.lots.get(id_)):
                        yield _event("occupancy", occupancy)
                gone = dict.fromkeys(sent.statuses.keys() - poll.statuses.keys())
                if changed := gone | dict(poll.statuses.items() - sent.statuses.items()):
                    yield _event("spaces", {"lot": lot_id, "statuses": changed})
                sent = poll
            if time.monotonic() >= deadline:
                return
            await asyncio.sleep(_WAKE_SECONDS)

    async def _poll(self, lot_id: str | None) -> _Poll:
        poll = self._polls.get(lot_id)
        if poll is None:
            poll = self._polls[lot_id] = asyncio.create_task(asyncio.to_thread(self._read, lot_id))
        return await asyncio.shield(poll)  # One client's leaving must not cancel it for the rest.

    def _read(self, lot_id: str | None) -> _Poll:
        with self._backend.database.read() as connection:
            lots = [get_lot(connection, lot_id)] if lot_id else list_lots(connection, Page())
            snapshots = snapshots_of(connection, self._backend.layouts, [lot.id for lot in lots])
            return _Poll(
                {id_: occupancy_of(snapshot) for id_, snapshot in snapshots.items()},
                frozenset(lot.id for lot in lots if lot.published),
                snapshots[lot_id].statuses() if lot_id else {},
            )


def _event(name: str, data: object) -> ServerSentEvent:
    return ServerSentEvent(to_json(data).decode(), event=name)
