"""The dependencies that give a route its process's `Backend` and `Authenticator`."""

from typing import Annotated

from fastapi import Depends, Request

from parkstill_server.auth.authenticator import Authenticator
from parkstill_server.backend import Backend


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def _authenticator(request: Request) -> Authenticator:
    authenticator: Authenticator = request.app.state.authenticator
    return authenticator


BackendDep = Annotated[Backend, Depends(_backend)]
AuthenticatorDep = Annotated[Authenticator, Depends(_authenticator)]
