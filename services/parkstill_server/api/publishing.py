"""The guards that let a caller with no key read published lots, and nothing else."""

import asyncio
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy import select

from parkstill_server.api.addresses import caller_address
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import Authenticate, require_reader
from parkstill_server.backend import Backend
from parkstill_server.base.errors import UnauthenticatedError
from parkstill_server.sites.tables import lots


class _AuthenticateOrPublic(Authenticate):
    """Authenticates a reader if there is one. Gives True for a caller with no key."""

    async def __call__(self, request: Request) -> bool:  # type: ignore[override]
        try:
            await require_reader(await super().__call__(request))
        except UnauthenticatedError:
            # A wrong key is refused, or its owner would take a part of the city for the whole.
            if "authorization" in request.headers:
                raise
            request.app.state.authenticator.count_call(caller_address(request))
            return True
        return False


_IsPublic = Annotated[bool, Depends(_AuthenticateOrPublic(scheme_name="Token"))]


async def require_published(backend: Backend, lot_id: str | None) -> None:
    """Raises unless that lot is published or, with None, any lot is.

    An unpublished lot and a missing one look alike.
    """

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


async def _only_published(backend: BackendDep, request: Request, is_public: _IsPublic) -> bool:
    if is_public:
        await require_published(backend, request.path_params.get("lot_id"))
    return is_public


OPEN_LOT = Depends(_only_published)
"""The guard for a route with `lot_id` in its path: it admits readers, or anyone if published."""
OnlyPublished = Annotated[bool, OPEN_LOT]
"""Whether a route that covers many lots must leave out the unpublished ones."""
