"""The guards that let a caller with no key read published lots, and nothing else."""

import asyncio
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy import select

from parkstill_server.api.dependencies import Held
from parkstill_server.api.guards import Identify, require_reader
from parkstill_server.backend import Backend
from parkstill_server.base.errors import UnauthenticatedError
from parkstill_server.sites.tables import lots


class _Admit(Identify):
    """Gives whether the caller may see published lots alone."""

    async def __call__(self, request: Request) -> bool:  # type: ignore[override]
        try:
            await require_reader(await super().__call__(request))
        except UnauthenticatedError:
            # A wrong key is refused, or its owner would take a part of the city for the whole.
            if "authorization" in request.headers:
                raise
            request.app.state.doorkeeper.count_call(request.client.host if request.client else "")
            return True
        return False


_IsPublic = Annotated[bool, Depends(_Admit(scheme_name="Token"))]


async def require_published(backend: Backend, lot_id: str | None) -> None:
    """Of that lot or, with None, of any. An unpublished lot and a missing one look alike."""

    def is_published() -> bool:
        query = select(lots.c.id).where(lots.c.published)
        with backend.database.read() as connection:
            if lot_id is None:
                return connection.scalar(query.limit(1)) is not None
            return lot_id.isprintable() and bool(
                connection.scalar(query.where(lots.c.id == lot_id))
            )

    if not await asyncio.to_thread(is_published):
        raise UnauthenticatedError(
            "that is not published: send the header Authorization: Bearer TOKEN"
        )


async def _only_published(backend: Held, request: Request, is_public: _IsPublic) -> bool:
    if is_public:
        await require_published(backend, request.path_params.get("lot_id"))
    return is_public


OPEN_LOT = Depends(_only_published)
"""For a route with `lot_id` in its path."""
OnlyPublished = Annotated[bool, OPEN_LOT]
"""For a route that covers many lots, and must leave out the others."""
