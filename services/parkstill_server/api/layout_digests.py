"""The digests of cameras' layouts, by which agents tell one set of polygons from another."""

import asyncio

from cachetools import LRUCache

from parkstill_core.wire.protocol import layout_digest
from parkstill_server.backend import Backend
from parkstill_server.sites.layouts import read_document

_REMEMBERED = 100_000


class LayoutDigests:
    """Remembers each digest, so that a poll or a report seldom waits for one."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._known: LRUCache[tuple[int, int], str] = LRUCache(_REMEMBERED)

    async def of(self, camera_pk: int, version: int) -> str:
        key = camera_pk, version
        if key not in self._known:
            self._known[key] = await asyncio.to_thread(self._read, *key)
        return self._known[key]

    def _read(self, camera_pk: int, version: int) -> str:
        with self._backend.database.read() as connection:
            return layout_digest(read_document(connection, camera_pk, version))
