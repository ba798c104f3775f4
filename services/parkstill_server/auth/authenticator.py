"""Turns a request's token or cookie into its caller."""

import asyncio
import base64
import hmac
from collections import Counter

from fastapi import Request

from parkstill_server.auth.callers import ADMIN_TOKEN_HOLDER, Caller, Role
from parkstill_server.auth.failures import WrongTokens
from parkstill_server.auth.password_checks import PasswordChecks
from parkstill_server.auth.sign_ins import COOKIE, CSRF_HEADER, SignIns, check_csrf_token
from parkstill_server.auth.tokens import digest_of, find_callers
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.batching import Batcher
from parkstill_server.base.errors import BusyError, UnauthenticatedError

_UNGUESSABLE_LENGTH = 32
# Calls that are let in together stay together, so they share their later trips too.
_GATHER_SECONDS = 0.035


class Authenticator:
    """Finds out who is calling, and limits how often they may.

    Asks the database on every request, so a revoked token stops at once in every process.
    """

    def __init__(self, backend: Backend, admin_token: str) -> None:
        self._backend = backend
        self._admin_digest = digest_of(admin_token)
        self._admin_is_guessable = len(admin_token) < _UNGUESSABLE_LENGTH
        self._wrong_tokens = WrongTokens()
        self._lookups: Batcher[str, Caller | None] = Batcher(self._find_callers, _GATHER_SECONDS)
        self.sign_ins = SignIns(backend.database, self._admin_digest)
        self.passwords = PasswordChecks(backend.database, self._admin_digest)
        self._minute = 0
        self._calls: Counter[str] = Counter()

    async def identify(self, request: Request, address: str) -> Caller:
        """Returns the request's caller, and counts one of their calls."""
        if cookie := _cookie_in(request):
            caller = await self._signed_in(cookie)
            if request.method not in ("GET", "HEAD"):
                check_csrf_token(cookie, request.headers.get(CSRF_HEADER, ""))
        else:
            caller = await self.try_token(_digest_in(request), address)
        if caller.role is not Role.ADMIN:
            self.count_call(caller.name)
        return caller

    async def reauthenticate(self, request: Request, caller: Caller) -> None:
        """Raises once the caller's key, role or lots have changed. Long-lived streams call it."""
        cookie = _cookie_in(request)
        now = await (self._signed_in(cookie) if cookie else self._holder_of(_digest_in(request)))
        if now != caller:
            raise UnauthenticatedError("what this caller may do has changed")

    async def try_token(self, digest: str, address: str) -> Caller:
        """Returns the holder of a token that came from `address`, which may be guessing.

        A token that cannot be guessed is never shut out, so a stranger stops no camera.
        """
        try:
            caller = await self._holder_of(digest)
        except UnauthenticatedError:
            self.count_call(address)
            self._wrong_tokens.count(address, digest)
            raise
        if caller is ADMIN_TOKEN_HOLDER and self._admin_is_guessable:
            self._wrong_tokens.refuse_guesser(address)
        return caller

    async def _signed_in(self, cookie: str) -> Caller:
        holder = await asyncio.to_thread(self.sign_ins.holder_of, cookie)
        return holder if isinstance(holder, Caller) else await self._holder_of(holder)

    async def _holder_of(self, digest: str) -> Caller:
        if hmac.compare_digest(digest, self._admin_digest):
            return ADMIN_TOKEN_HOLDER
        caller = await self._lookups.submit(digest)
        if caller is None:
            raise UnauthenticatedError("the token is wrong or was revoked")
        return caller

    def _find_callers(self, digests: list[str]) -> list[Caller | UnauthenticatedError | None]:
        with self._backend.database.read() as connection:
            return find_callers(connection, digests)

    def count_call(self, caller: str) -> None:
        """Counts a call, and raises past the rate limit.

        `caller` is a caller's name or, with no token, an address.
        """
        if (minute := clock.now() // clock.MINUTE) != self._minute:
            self._minute, self._calls = minute, Counter()
        self._calls[caller] += 1
        if self._calls[caller] > (limit := self._backend.settings.requests_per_minute):
            raise BusyError(f"this caller made over {limit} requests in a minute")


def _cookie_in(request: Request) -> str | None:
    """Returns the sign-in cookie, unless a header is to be judged in its place."""
    return None if request.headers.get("authorization") else request.cookies.get(COOKIE)


def _digest_in(request: Request) -> str:
    """Returns the digest of the request's token: Bearer, or Basic's password."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            token = base64.b64decode(token).decode().partition(":")[2]
        except ValueError as error:
            raise UnauthenticatedError("the Basic credentials are malformed") from error
    elif scheme.lower() != "bearer":
        raise UnauthenticatedError("no token: send the header Authorization: Bearer TOKEN")
    return digest_of(token.strip())
