"""Routes that sign a browser or a command in with a password or a token, and out again."""

import asyncio
import secrets
from dataclasses import replace
from typing import Annotated, Self
from urllib.parse import urlsplit

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, model_validator

from parkstill_server.api.browser_cookies import SignIn, give_sign_in, sign_in_of
from parkstill_server.api.dependencies import AuthenticatorDep, BackendDep
from parkstill_server.api.gate import ActDep, SignInAct
from parkstill_server.api.guards import ABOUT_NO_LOT, ANYONE, NOT_RECORDED, READER, CallerDep
from parkstill_server.api.turns import PASSWORD_TURN, LanesDep
from parkstill_server.auth.accounts import anyone_has_password
from parkstill_server.auth.audit import Act, Kind
from parkstill_server.auth.authenticator import Authenticator
from parkstill_server.auth.callers import Caller, Role
from parkstill_server.auth.failures import record_failure
from parkstill_server.auth.passwords import TypedPassword
from parkstill_server.auth.personal_keys import IssuedKey, KeyDays, issue_key
from parkstill_server.auth.sign_ins import COOKIE
from parkstill_server.auth.tokens import digest_of
from parkstill_server.base.database import Database
from parkstill_server.base.errors import ForbiddenError, UnauthenticatedError

router = APIRouter(prefix="/v1/sign-in", tags=["Access"])

TypedName = Annotated[str, Field(max_length=256)]


class Credentials(BaseModel):
    """An account with its password, or a token."""

    account: TypedName | None = None
    password: TypedPassword | None = None
    token: str | None = Field(
        default=None, max_length=1000, description="The admin token or a reader's key."
    )

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        given = {name for name, value in self if value is not None}
        if given not in ({"account", "password"}, {"token"}):
            raise ValueError("give an account and its password, or else a token")
        return self


class KeyRequest(BaseModel):
    account: TypedName
    password: TypedPassword
    expires_in_days: KeyDays = 0.5


class Methods(BaseModel):
    password: bool = Field(description="Whether any account has one.")
    provider: str | None = Field(description="The host of the OpenID Connect provider, if any.")


@router.post("", status_code=201, dependencies=[ANYONE, NOT_RECORDED], summary="Sign in")
async def sign_in(
    request: Request,
    response: Response,
    backend: BackendDep,
    authenticator: AuthenticatorDep,
    lanes: LanesDep,
    act: SignInAct,
    given: Credentials,
) -> SignIn:
    """Trades a password or a token for the dashboard's cookie."""
    if given.token is not None:
        caller, cookie = await _with_token(backend.database, authenticator, act, given.token)
    else:
        async with lanes.passwords.turn(act.address):
            caller, cookie = await asyncio.to_thread(
                _with_password, authenticator, act, given.account or "", given.password or ""
            )
    return give_sign_in(request, response, caller, cookie)


@router.post(
    "/key",
    status_code=201,
    dependencies=[ANYONE, NOT_RECORDED, PASSWORD_TURN],
    summary="Sign in for a key",
)
def sign_in_for_key(
    authenticator: AuthenticatorDep, act: SignInAct, given: KeyRequest
) -> IssuedKey:
    """Trades a password for a personal key, with which commands act in that person's name."""
    with authenticator.passwords.proven(act, given.account, given.password) as (connection, person):
        assert person.account_pk
        key_id = f"command-{secrets.token_hex(3)}"
        details: dict[str, object] = {"id": key_id, "expires_in_days": given.expires_in_days}
        replace(act, caller=person, details=details).record(connection)
        return issue_key(connection, person.account_pk, key_id, given.expires_in_days)


@router.get("/methods", dependencies=[ANYONE])
def methods(backend: BackendDep) -> Methods:
    """Tells the sign-in page what to offer beside a token."""
    issuer = backend.settings.oidc_issuer
    with backend.database.read() as connection:
        password = anyone_has_password(connection)
    return Methods(password=password, provider=issuer and urlsplit(issuer).hostname)


@router.get("", dependencies=[READER, ABOUT_NO_LOT])
async def current_sign_in(request: Request, response: Response, caller: CallerDep) -> SignIn:
    """Returns who is calling, and what they may do."""
    response.headers["Cache-Control"] = "no-store"
    return sign_in_of(caller, request.cookies.get(COOKIE))


@router.delete("", status_code=204, dependencies=[READER, ABOUT_NO_LOT], summary="Sign out")
def sign_out(
    request: Request,
    response: Response,
    backend: BackendDep,
    authenticator: AuthenticatorDep,
    act: ActDep,
) -> None:
    act.kind = Kind.SIGN_OUT
    with backend.database.write() as connection:
        authenticator.sign_ins.end(connection, request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)


def _with_password(
    authenticator: Authenticator, act: Act, account: str, password: str
) -> tuple[Caller, str]:
    with authenticator.passwords.proven(act, account, password) as (connection, person):
        replace(act, caller=person).record(connection)
        return person, authenticator.sign_ins.begin_for_person(connection, person)


async def _with_token(
    database: Database, authenticator: Authenticator, act: Act, token: str
) -> tuple[Caller, str]:
    digest = digest_of(token.strip())

    def begin() -> str:
        with database.write() as connection:
            act.record(connection)
            return authenticator.sign_ins.begin_for_token(connection, digest)

    try:
        act.caller = await authenticator.try_token(digest, act.address)
        if act.caller.role in (Role.CAMERA, Role.BARRIER):
            raise ForbiddenError(
                f"that is a {act.caller.role}'s token: use the admin token or a reader's key"
            )
        if act.caller.key:  # A sign-in can issue keys, and a key must not prolong itself.
            raise ForbiddenError("that is a personal key, for commands: sign in with its account")
    except (UnauthenticatedError, ForbiddenError) as error:
        await asyncio.to_thread(record_failure, database, act, str(error))
        raise
    return act.caller, await asyncio.to_thread(begin)
