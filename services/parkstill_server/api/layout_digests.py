"""The digests of cameras' layouts, by which agents tell one set of polygons from another."""

from cachetools import LRUCache

from parkstill_core.errors import InputError
from parkstill_core.wire.protocol import layout_digest
from parkstill_server.backend import Backend
from parkstill_server.base.batching import Batcher
from parkstill_server.sites.layouts import read_documents

_REMEMBERED = 100_000


class LayoutDigests:
    """Remembers each digest, so that a poll or a report seldom waits for one."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._known: LRUCache[tuple[int, int], str] = LRUCache(_REMEMBERED)
        # After a restart, every camera asks within a minute.
        self._reads: Batcher[tuple[int, int], str] = Batcher(self._read)

    async def of(self, camera_pk: int, version: int) -> str:
        key = camera_pk, version
        if key not in self._known:
            self._known[key] = await self._reads.submit(key)
        return self._known[key]

    def _read(self, keys: list[tuple[int, int]]) -> list[str | InputError]:
        with self._backend.database.read() as connection:
            documents = read_documents(connection, keys)
        return [layout_digest(each) if isinstance(each, str) else each for each in documents]
