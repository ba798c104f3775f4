"""Costly work takes turns, so that it leaves threads, database connections and memory for intake.

A request that waits for its turn holds none of those.
"""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Annotated
from weakref import WeakValueDictionary

from fastapi import Depends, Request
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from parkstill_server.api.addresses import caller_address
from parkstill_server.api.connections import share_of_files
from parkstill_server.api.refusals import refuse
from parkstill_server.base.errors import BusyError

MAX_WAIT_SECONDS = 60
MAX_UNSENT_BYTES = 128 * 2**20
_PIECE_BYTES = 256 * 2**10

# Every read of the API takes a turn, but for an agent's polls.
_READ = re.compile(r"/metrics$|/v1/(?!cameras/[^/]+/(assignment|layout|model)$)")
# Those that go through a range of time, or through every space of many lots.
_LONG_READ = re.compile(
    r"/v1/(lots/[^/]+/(history|week|peaks|sessions|accuracy|dwell|forecast)"
    r"|feeds/(cds/[^/]+/(metrics/\w+|events/events)|ngsi|datex2/\w+)"
    r"|area/\w+|study|accuracy|overview|audit)$"
)


class Lane:
    """Lets a few requests run at once. Callers alternate, and no one of them can fill it."""

    def __init__(self, name: str, width: int) -> None:
        self._name = name
        self._running = asyncio.Semaphore(width)
        self._each = max(width - 1, 1)
        self._by_caller: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._waiting, self._max_waiting = 0, share_of_files(1 / 8)

    @asynccontextmanager
    async def turn(self, caller: str) -> AsyncIterator[None]:
        """Waits for a turn. Raises `BusyError` if the queue is full or the wait too long."""
        busy = f"too many {self._name} are waiting: send this again"
        if self._waiting >= self._max_waiting:
            raise BusyError(busy)
        own = self._by_caller.setdefault(caller, asyncio.Semaphore(self._each))
        async with AsyncExitStack() as held:
            self._waiting += 1
            try:
                async with asyncio.timeout(MAX_WAIT_SECONDS):
                    await held.enter_async_context(own)
                    await held.enter_async_context(self._running)
            except TimeoutError as error:
                raise BusyError(busy) from error
            finally:
                self._waiting -= 1
            yield


class Lanes:
    """One process's lanes. They are narrow because threads share one interpreter lock."""

    def __init__(self) -> None:
        self.reads = Lane("queries", 3)
        self.long_reads = Lane("long queries", 2)
        self.large_tables = Lane("large CSVs", 2)
        self.pictures = Lane("pictures", 4)
        self.large_pictures = Lane("large pictures", 1)
        # Each takes 64 MB. An address has one at a time, so its failures are counted in order.
        self.passwords = Lane("passwords", 2)


async def _lanes(request: Request) -> Lanes:
    lanes: Lanes = request.app.state.lanes
    return lanes


LanesDep = Annotated[Lanes, Depends(_lanes)]


async def _password_turn(request: Request, lanes: LanesDep) -> AsyncIterator[None]:
    async with lanes.passwords.turn(caller_address(request)):
        yield


PASSWORD_TURN = Depends(_password_turn, scope="function")
"""For a route that hashes a password."""


class ReadTurns:
    """Middleware that gives each read a turn, which lasts until its answer is worked out.

    It goes by the path, so a new route takes turns without asking to. A slow reader keeps no
    turn, but its answer stays in memory, and a large one is refused while too many others do.
    """

    def __init__(self, app: ASGIApp, lanes: Lanes) -> None:
        self._app, self._lanes = app, lanes
        self._unsent = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") not in ("GET", "HEAD") or not _READ.match(scope["path"]):
            await self._app(scope, receive, send)
            return
        peeked: list[Message] = []

        async def peek() -> Message:
            peeked.append(await receive())
            return peeked[-1]

        async def receive_from_start() -> Message:
            return peeked.pop() if peeked else await receive()

        # Asking whether the caller has left takes a message, which may be the body.
        request = Request(scope, peek)
        lane = self._lanes.long_reads if _LONG_READ.match(scope["path"]) else self._lanes.reads
        refusal: Exception | None = None

        async def send_after_turn(message: Message) -> None:
            nonlocal refusal
            if message["type"] == "http.response.start":
                await turn.aclose()
                size = int(Headers(raw=message["headers"]).get("content-length", 0))
                if size > _PIECE_BYTES and self._unsent and self._unsent + size > MAX_UNSENT_BYTES:
                    refusal = BusyError("too many large answers are being sent: send this again")
            if refusal is None:
                await self._send_in_pieces(send, message)

        async with AsyncExitStack() as turn:
            try:
                caller = request.headers.get("authorization") or caller_address(request)
                await turn.enter_async_context(lane.turn(caller))
                if await request.is_disconnected():
                    raise ClientDisconnect
            except (BusyError, ClientDisconnect) as error:
                refusal = error
            else:
                await self._app(scope, receive_from_start, send_after_turn)
        if refusal:
            await (await refuse(request, refusal))(scope, receive, send)

    async def _send_in_pieces(self, send: Send, message: Message) -> None:
        """Sends at the reader's pace. uvicorn would take a whole body at once, and keep it."""
        body = message.get("body", b"")
        if len(body) <= _PIECE_BYTES:
            await send(message)
            return
        self._unsent += len(body)
        try:
            for at in range(0, len(body), _PIECE_BYTES):
                await send({**message, "body": body[at : at + _PIECE_BYTES], "more_body": True})
            await send({**message, "body": b""})
        finally:
            self._unsent -= len(body)
