"""How a route reaches what its process holds open."""

from typing import Annotated

from fastapi import Depends, Request

from parkstill_server.backend import Backend


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Held = Annotated[Backend, Depends(_backend)]
