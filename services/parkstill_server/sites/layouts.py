"""The versions of a camera's layout. A version never changes, so processes may remember it."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from threading import Lock
from typing import Any

from cachetools import LRUCache, cachedmethod
from sqlalchemy import Column, Connection, bindparam, insert, select

from parkstill_core.errors import InputError
from parkstill_core.layouts.layout import Layout
from parkstill_server.base import clock
from parkstill_server.sites.cameras import Origin, lock_camera
from parkstill_server.sites.life_cycle import adopt_layout
from parkstill_server.sites.tables import cameras, layouts

_ONE = (layouts.c.camera_pk == bindparam("camera_pk")) & (layouts.c.version == bindparam("version"))
IS_CURRENT = (layouts.c.camera_pk == cameras.c.pk) & (layouts.c.version == cameras.c.layout_version)
_CURRENT = select(*layouts.c["camera_pk", "version", "space_ids"]).where(
    IS_CURRENT, cameras.c.pk.in_(bindparam("pks"))
)
_DOCUMENTS = select(*layouts.c["camera_pk", "version", "document"]).where(
    layouts.c.camera_pk.in_(bindparam("pks")), layouts.c.version.in_(bindparam("versions"))
)
# Counted in spaces: room for 30,000 cameras of 100.
_REMEMBERED_SPACES = 3_000_000


def _key(_cache: object, _connection: Connection, camera_pk: int, version: int) -> tuple[int, int]:
    return camera_pk, version


class LayoutCache:
    def __init__(self) -> None:
        self._lock = Lock()
        self._positions: LRUCache[Any, Any] = LRUCache(_REMEMBERED_SPACES, getsizeof=len)
        self._layouts: LRUCache[Any, Any] = LRUCache(256)

    @cachedmethod(lambda self: self._positions, _key, lambda self: self._lock)
    def positions(self, connection: Connection, camera_pk: int, version: int) -> Mapping[str, int]:
        """Returns each space id's place in the layout, which is all that reports need of it."""
        return _positions(_read(connection, layouts.c.space_ids, camera_pk, version))

    def prefetch(self, connection: Connection, current: Iterable[tuple[int, int]]) -> None:
        """Reads in one statement the positions of many cameras, each given with its version."""
        with self._lock:
            missing = [key[0] for key in current if key not in self._positions]
        if missing:
            for camera_pk, version, space_ids in connection.execute(_CURRENT, {"pks": missing}):
                with self._lock:
                    self._positions[camera_pk, version] = _positions(space_ids)

    @cachedmethod(lambda self: self._layouts, _key, lambda self: self._lock)
    def layout(self, connection: Connection, camera_pk: int, version: int) -> Layout:
        return Layout.model_validate_json(read_document(connection, camera_pk, version))


def set_layout(
    connection: Connection,
    camera_pk: int,
    layout: Layout,
    new_view: bool,
    origin: Origin = Origin.DRAWN,
) -> int:
    """Stores a layout and returns its version, which is new only if the layout or the view is."""
    camera = lock_camera(connection, camera_pk)
    document, current = layout.model_dump_json(), camera.layout_version
    if current and not new_view and read_document(connection, camera_pk, current) == document:
        adopt_layout(connection, camera_pk, current, origin)  # Saving it unchanged checks it.
        return current
    version = (current or 0) + 1
    connection.execute(
        insert(layouts).values(
            camera_pk=camera_pk,
            version=version,
            created_at=clock.now(),
            capacity=len(layout.spaces),
            space_ids=layout.space_ids,
            document=document,
        )
    )
    adopt_layout(connection, camera_pk, version, origin)
    return version


def read_document(connection: Connection, camera_pk: int, version: int) -> str:
    """Returns one version of a camera's layout, as JSON."""
    return str(_read(connection, layouts.c.document, camera_pk, version))


def read_documents(
    connection: Connection, keys: Sequence[tuple[int, int]]
) -> list[str | InputError]:
    """Returns in one statement the JSON of each camera and version, or why there is none."""
    pks, versions = zip(*keys, strict=True)
    rows = connection.execute(_DOCUMENTS, {"pks": pks, "versions": versions})
    found = {(camera_pk, version): document for camera_pk, version, document in rows}
    return [found.get(key) or _no_such(key[1]) for key in keys]


def ids_ever_used(connection: Connection, camera_pk: int) -> set[str]:
    """Returns the space ids of all of a camera's versions, since each may have a history."""
    versions = connection.scalars(
        select(layouts.c.space_ids).where(layouts.c.camera_pk == camera_pk)
    )
    return {space_id for space_ids in versions for space_id in space_ids}


def _positions(space_ids: Sequence[str]) -> dict[str, int]:
    return {sys.intern(space_id): place for place, space_id in enumerate(space_ids)}


def _read(connection: Connection, column: Column[Any], camera_pk: int, version: int) -> Any:
    found = connection.scalar(
        select(column).where(_ONE), {"camera_pk": camera_pk, "version": version}
    )
    if found is None:
        raise _no_such(version)
    return found


def _no_such(version: int) -> InputError:
    return InputError(f"the camera has no layout version {version}")
