"""Turns a request's token or cookie into its caller."""

import asyncio
import base64
import hmac
from collections import Counter

from fastapi import Request

from parkstill_server.auth.sign_ins import COOKIE, CSRF_HEADER, SignIns, check_csrf_token
from parkstill_server.auth.tokens import Caller, digest_of, find_callers
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.batching import Batcher
from parkstill_server.base.errors import BusyError, UnauthenticatedError
from parkstill_server.sites.cameras import Camera, get_camera


class Authenticator:
    """Finds out who is calling, and limits how often they may.

    Asks the database on every request, so a revoked token stops at once in every process.
    """

    def __init__(self, backend: Backend, admin_token: str) -> None:
        self._backend = backend
        self._admin_digest = digest_of(admin_token)
        self._lookups: Batcher[str, Caller | None] = Batcher(self._find_callers)
        self.sign_ins = SignIns(backend.database, self._admin_digest)
        self._minute = 0
        self._calls: Counter[str] = Counter()

    async def identify(self, digest: str) -> Caller:
        """Returns the caller whose token has that digest, and counts one of their calls."""
        caller = await self._caller_of(digest)
        if caller.role != "admin":
            self.count_call(digest)
        return caller

    async def reauthenticate(self, request: Request) -> None:
        """Raises once the request's key or sign-in has ended. Long-lived streams call it."""
        await self._caller_of(await self.digest_in(request))

    async def digest_in(self, request: Request) -> str:
        """Returns the digest of the request's token: Bearer, Basic's password or the cookie's."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if not scheme and (cookie := request.cookies.get(COOKIE)):
            digest = await asyncio.to_thread(self.sign_ins.token_digest, cookie)
            if request.method not in ("GET", "HEAD"):
                check_csrf_token(cookie, request.headers.get(CSRF_HEADER, ""))
            return digest
        if scheme.lower() == "basic":
            try:
                token = base64.b64decode(token).decode().partition(":")[2]
            except ValueError as error:
                raise UnauthenticatedError("the Basic credentials are malformed") from error
        elif scheme.lower() != "bearer":
            raise UnauthenticatedError("no token: send the header Authorization: Bearer TOKEN")
        return digest_of(token.strip())

    async def _caller_of(self, digest: str) -> Caller:
        if hmac.compare_digest(digest, self._admin_digest):
            return Caller("admin")
        caller = await self._lookups.submit(digest)
        if caller is None:
            raise UnauthenticatedError("the token is wrong or was revoked")
        return caller

    async def camera(self, camera_id: str) -> Camera:
        def find() -> Camera:
            with self._backend.database.read() as connection:
                return get_camera(connection, camera_id)

        return await asyncio.to_thread(find)

    def _find_callers(self, digests: list[str]) -> list[Caller | None]:
        with self._backend.database.read() as connection:
            return find_callers(connection, digests)

    def count_call(self, caller: str) -> None:
        """Counts a call, and raises past the rate limit.

        `caller` is a token's digest or, with no token, an address.
        """
        if (minute := clock.now() // clock.MINUTE) != self._minute:
            self._minute, self._calls = minute, Counter()
        self._calls[caller] += 1
        if self._calls[caller] > (limit := self._backend.settings.requests_per_minute):
            raise BusyError(f"this caller made over {limit} requests in a minute")
