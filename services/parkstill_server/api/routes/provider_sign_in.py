"""Routes that sign a browser in through the OpenID Connect provider.

The provider sends the browser back to the dashboard, which posts the code here. So the server
need not know its own address, and its cookies can stay `SameSite=Strict`.
"""

import asyncio
import secrets
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from parkstill_server.api.browser_cookies import SignIn, give_sign_in, set_cookie
from parkstill_server.api.dependencies import AuthenticatorDep, BackendDep
from parkstill_server.api.gate import SignInAct
from parkstill_server.api.guards import ANYONE, NOT_RECORDED
from parkstill_server.auth.audit import Act
from parkstill_server.auth.callers import Caller, Role
from parkstill_server.auth.failures import record_failure
from parkstill_server.auth.provider_accounts import (
    Attempt,
    Identity,
    admit_identity,
    grant_for,
    shut_out,
)
from parkstill_server.auth.sign_ins import SignIns
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.errors import ForbiddenError, NotFoundError, UnauthenticatedError

if TYPE_CHECKING:
    from parkstill_server.auth.provider import Provider

router = APIRouter(
    prefix="/v1/sign-in/provider", tags=["Access"], dependencies=[ANYONE, NOT_RECORDED]
)

_COOKIE = "parkstill_provider_attempt"
_LIFE = 10 * clock.MINUTE
_Text = Annotated[str, Field(min_length=1, max_length=8000)]


class Departure(BaseModel):
    redirect_uri: _Text = Field(description="The dashboard's address, as the provider has it.")


class Arrival(Departure):
    code: _Text
    state: _Text


class ProviderPage(BaseModel):
    url: str


@router.post("/start")
async def start(request: Request, response: Response, given: Departure) -> ProviderPage:
    """Returns the provider's page, to which the browser then goes."""
    attempt = Attempt(secrets.token_urlsafe(32), given.redirect_uri)
    set_cookie(request, response, _COOKIE, attempt.secret, _LIFE)
    return ProviderPage(url=await _provider(request).address_for(attempt))


@router.post("/finish", status_code=201, summary="Sign in through the provider")
async def finish(
    request: Request,
    response: Response,
    backend: BackendDep,
    authenticator: AuthenticatorDep,
    act: SignInAct,
    given: Arrival,
) -> SignIn:
    """Trades the provider's code for the dashboard's cookie."""
    attempt = Attempt(request.cookies.get(_COOKIE, ""), given.redirect_uri)
    try:
        identity = await _provider(request).identify(attempt, given.code, given.state)
        caller, cookie = await asyncio.to_thread(
            _sign_in, backend, authenticator.sign_ins, act, identity
        )
    except (UnauthenticatedError, ForbiddenError) as error:
        await asyncio.to_thread(record_failure, backend.database, act, str(error))
        raise
    response.delete_cookie(_COOKIE)
    return give_sign_in(request, response, caller, cookie)


def _provider(request: Request) -> Provider:
    provider: Provider | None = request.app.state.provider
    if provider is None:
        raise NotFoundError("no provider is set up: see PARKSTILL_OIDC_ISSUER")
    return provider


def _sign_in(backend: Backend, sign_ins: SignIns, act: Act, who: Identity) -> tuple[Caller, str]:
    grant = grant_for(who.groups, backend.settings.oidc_groups)
    with backend.database.write() as connection:
        if grant is None:
            shut_out(connection, who)
        elif person := admit_identity(connection, who, grant):
            lots = person.lots and sorted(person.lots)
            replace(act, caller=person, details={"lots": lots}).record(connection)
            return person, sign_ins.begin_for_person(connection, person)
    # For the failure's entry. The groups tell an admin what the setting lacks.
    act.caller = Caller(Role.PUBLIC, f"provider's {who.wanted_id}")
    act.details = {"groups": sorted(who.groups)}
    raise ForbiddenError(
        "your account is disabled: ask an admin"
        if grant
        else "none of your groups has a role in Parkstill: ask an admin"
    )
