"""The address by which a caller with no key is told from others."""

from contextlib import suppress
from ipaddress import IPv6Address, IPv6Network

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

_FORWARDED_FOR = b"x-forwarded-for"


def caller_address(request: Request) -> str:
    """Returns the caller's address or, for IPv6, its /64, within which a host picks its own."""
    host = request.client.host if request.client else ""
    with suppress(ValueError):
        address = IPv6Address(host)
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return host


class BehindOneProxy:
    """Middleware for `FORWARDED_ALLOW_IPS=*`. It believes the last forwarded address alone.

    The proxy wrote that one. uvicorn would take the first, which the caller may have written.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app: ASGIApp = ProxyHeadersMiddleware(app, "*")  # type: ignore[arg-type, assignment]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = scope.get("headers", [])
        if forwarded := [value for name, value in headers if name == _FORWARDED_FOR]:
            others = [header for header in headers if header[0] != _FORWARDED_FOR]
            scope["headers"] = [*others, (_FORWARDED_FOR, forwarded[-1].rpartition(b",")[2])]
        await self._app(scope, receive, send)
