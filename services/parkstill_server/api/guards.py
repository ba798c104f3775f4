"""The guards that stand before a route and decide whether the caller may use it."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from parkstill_server.auth.authenticator import Authenticator
from parkstill_server.auth.tokens import Caller
from parkstill_server.base.errors import ForbiddenError
from parkstill_server.base.fields import Id
from parkstill_server.sites.cameras import Camera


class Authenticate(HTTPBearer):
    """Authenticates a request, and puts the token in the OpenAPI description."""

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        authenticator: Authenticator = request.app.state.authenticator
        return await authenticator.identify(await authenticator.digest_in(request))


CallerDep = Annotated[Caller, Depends(Authenticate(scheme_name="Token"))]


async def _admin(caller: CallerDep) -> None:
    if caller.role != "admin":
        raise ForbiddenError(f"this needs the admin token, not a {caller.role}'s token")


async def require_reader(caller: CallerDep) -> None:
    if caller.role == "camera":
        raise ForbiddenError("this needs a reader's key or the admin token, not a camera's token")


async def _own_camera(request: Request, camera_id: Id, caller: CallerDep) -> Camera:
    if caller.camera and caller.camera.id == camera_id:
        return caller.camera
    if caller.role != "admin":
        raise ForbiddenError(f"this token is not camera {camera_id}'s")
    authenticator: Authenticator = request.app.state.authenticator
    return await authenticator.camera(camera_id)


ADMIN = Depends(_admin)
READER = Depends(require_reader)
OwnCamera = Annotated[Camera, Depends(_own_camera)]
"""The camera in the path, for its own token or the admin's."""
