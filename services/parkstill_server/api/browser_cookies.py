"""The cookies that the server gives a browser, and what it tells one that has signed in."""

from fastapi import Request, Response
from pydantic import BaseModel, Field

from parkstill_server.auth.callers import Caller, Role
from parkstill_server.auth.sign_ins import COOKIE, CSRF_HEADER, LIFE, csrf_token_of
from parkstill_server.base import clock


class SignIn(BaseModel):
    role: Role
    name: str = Field(description="As the audit record gives it.")
    is_account: bool
    lots: list[str] | None = Field(description="The lots that the caller is limited to, if any.")
    csrf_token: str | None = Field(
        description=f"With the cookie, every method but GET needs this in `{CSRF_HEADER}`."
    )


def sign_in_of(caller: Caller, cookie: str | None) -> SignIn:
    return SignIn(
        role=caller.role,
        name=caller.name,
        is_account=caller.account_pk is not None,
        lots=None if caller.lots is None else sorted(caller.lots),
        csrf_token=csrf_token_of(cookie) if cookie else None,
    )


def give_sign_in(request: Request, response: Response, caller: Caller, cookie: str) -> SignIn:
    set_cookie(request, response, COOKIE, cookie, LIFE)
    return sign_in_of(caller, cookie)


def set_cookie(request: Request, response: Response, name: str, value: str, life: int) -> None:
    # A browser names its own scheme in `Origin`, so no proxy has to be trusted or set up.
    tls = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        name, value, max_age=life // clock.SECOND, httponly=True, samesite="strict", secure=tls
    )
