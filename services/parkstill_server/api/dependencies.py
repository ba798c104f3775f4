"""The dependency that gives a route its process's `Backend`."""

from typing import Annotated

from fastapi import Depends, Request

from parkstill_server.backend import Backend


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


BackendDep = Annotated[Backend, Depends(_backend)]
