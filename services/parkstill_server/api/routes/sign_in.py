"""Routes that sign a browser in and out."""

import asyncio

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from parkstill_server.api.guards import ABOUT_NO_LOT, ANYONE, NOT_RECORDED, READER, CallerDep
from parkstill_server.auth.authenticator import Authenticator
from parkstill_server.auth.callers import Role
from parkstill_server.auth.sign_ins import COOKIE, CSRF_HEADER, LIFE, csrf_token_of
from parkstill_server.auth.tokens import digest_of
from parkstill_server.base import clock
from parkstill_server.base.errors import ForbiddenError

router = APIRouter(prefix="/v1/sign-in", tags=["Access"])


class Credentials(BaseModel):
    token: str = Field(max_length=1000, description="The admin token or a reader's key.")


class SignIn(BaseModel):
    role: Role
    csrf_token: str | None = Field(
        description=f"With the cookie, every method but GET needs this in `{CSRF_HEADER}`."
    )


@router.post("", status_code=201, dependencies=[ANYONE, NOT_RECORDED])
async def sign_in(request: Request, response: Response, credentials: Credentials) -> SignIn:
    """Trades a token for the dashboard's cookie."""
    authenticator: Authenticator = request.app.state.authenticator
    digest = digest_of(credentials.token.strip())
    caller = await authenticator.holder_of(digest)
    if caller.role in (Role.CAMERA, Role.BARRIER):
        raise ForbiddenError(
            f"that is a {caller.role}'s token: use the admin token or a reader's key"
        )
    cookie = await asyncio.to_thread(authenticator.sign_ins.begin, digest)
    response.set_cookie(
        COOKIE,
        cookie,
        max_age=LIFE // clock.SECOND,
        httponly=True,
        samesite="strict",
        secure=_is_behind_tls(request),
    )
    return SignIn(role=caller.role, csrf_token=csrf_token_of(cookie))


@router.get("", dependencies=[READER, ABOUT_NO_LOT])
async def current_sign_in(request: Request, response: Response, caller: CallerDep) -> SignIn:
    response.headers["Cache-Control"] = "no-store"
    cookie = request.cookies.get(COOKIE)
    return SignIn(role=caller.role, csrf_token=csrf_token_of(cookie) if cookie else None)


@router.delete("", status_code=204, dependencies=[READER, ABOUT_NO_LOT])
def sign_out(request: Request, response: Response) -> None:
    authenticator: Authenticator = request.app.state.authenticator
    authenticator.sign_ins.end(request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)


def _is_behind_tls(request: Request) -> bool:
    """Tells whether the browser reached the server over HTTPS.

    A browser names its own scheme in `Origin`, so no proxy has to be trusted or set up.
    """
    return request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
