"""Lets requests that arrive together share one trip to the database, and one commit."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import Context

MAX_BATCH = 200
# With this many, a trip costs little for each, and waiting on would only lower the top rate.
ENOUGH = 12


class Batcher[Item, Result]:
    """Runs the items of concurrent requests through one call of `work`.

    A batch is whatever came while the last one ran. A trip costs several times what one more item
    does, so once calls overlap, the next batch also gathers for `gather_seconds`. A lone caller
    never waits.

    `work` runs in a thread, and gives each item a result or the exception to raise for it.
    """

    def __init__(
        self, work: Callable[[list[Item]], Sequence[Result | Exception]], gather_seconds: float = 0
    ) -> None:
        self._work, self._gather_seconds = work, gather_seconds
        self._has_enough = asyncio.Event()
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._runner: asyncio.Task[None] | None = None

    async def submit(self, item: Item) -> Result:
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, answer))
        if len(self._waiting) >= ENOUGH:
            self._has_enough.set()
        if self._runner is None or self._runner.done():
            # It serves many requests, so it takes no commit hook from the one that starts it.
            self._runner = asyncio.create_task(self._run(), context=Context())
        return await answer

    async def _run(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
            try:
                results = await asyncio.to_thread(self._work, [item for item, _ in batch])
            except Exception as error:
                results = [error] * len(batch)
            for (_, answer), result in zip(batch, results, strict=True):
                if answer.cancelled():
                    continue
                if isinstance(result, Exception):
                    answer.set_exception(result)
                else:
                    answer.set_result(result)
            if self._gather_seconds and (len(batch) > 1 or self._waiting):
                await self._gather()

    async def _gather(self) -> None:
        self._has_enough.clear()
        if len(self._waiting) < ENOUGH:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._has_enough.wait(), self._gather_seconds)
