"""What every call passes: its guards, the caller's lots, and the audit record."""

import asyncio
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, HTTPException, Request
from fastapi.routing import APIRoute
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from parkstill_server.api.addresses import caller_address
from parkstill_server.api.guards import access_of, admit, check_lots, lot_of_camera, names_in
from parkstill_server.api.refusals import REFUSED_ERRORS, describe, refuse
from parkstill_server.auth.audit import Act, Kind
from parkstill_server.auth.callers import Caller, Role
from parkstill_server.backend import Backend
from parkstill_server.base.commit_hook import COMMIT_HOOK, CommitHook

_READS = ("GET", "HEAD", "OPTIONS")


async def authorize(request: Request) -> None:
    """Admits the caller, and has a change recorded in the first transaction that it commits."""
    caller, route = await admit(request), request.scope["route"]
    if caller.camera:
        return  # What a camera sends is its data, and keeps its own times.
    sent = await _fields_sent(request, route)
    await check_lots(request, sent)
    if caller.role is Role.BARRIER:
        return  # So is what a barrier sends.
    access = access_of(route)
    is_change = request.method not in _READS
    act = request.scope["state"]["act"] = act_of(request, caller, Kind.CHANGE)
    act.details = dict(request.query_params) | sent
    # An image that anyone may fetch is a drawing of figures, and no camera's picture.
    may_show_picture = access.roles is not None and Role.PUBLIC not in access.roles
    if not (is_change or may_show_picture):
        return
    lots, cameras = (names_in(request, sent, subject) for subject in ("lot", "camera"))
    act.camera = _printable(cameras)
    act.lot = (act.camera and await lot_of_camera(request, act.camera)) or _printable(lots)
    request.scope["state"]["may_show_picture"] = may_show_picture
    if is_change and access.is_recorded and (hook := COMMIT_HOOK.get()):
        hook.write = act.record


def act_of(request: Request, caller: Caller, kind: Kind) -> Act:
    route: APIRoute = request.scope["route"]
    what = route.summary or route.name.replace("_", " ").capitalize()
    call = f"{request.method} {quote(request.scope['path'], '/@+', errors='replace')}"
    if request.method in _READS and (query := request.scope["query_string"]):
        call += f"?{quote(query, '%&=+')}"  # It may say which picture.
    return Act(kind, caller, caller_address(request), what, call)


async def _act(request: Request) -> Act:
    act: Act = request.scope["state"].get("act") or act_of(
        request, await admit(request), Kind.CHANGE
    )
    return act


ActDep = Annotated[Act, Depends(_act)]
"""The call's audit entry to be, for a route that has more to say in its `details`."""


async def _sign_in_act(request: Request) -> Act:
    return act_of(request, Caller(Role.PUBLIC, "someone unknown"), Kind.SIGN_IN)


SignInAct = Annotated[Act, Depends(_sign_in_act)]
"""The entry for a try to sign in. It holds nothing that was typed, and its route records it."""


async def _fields_sent(request: Request, route: APIRoute) -> dict[str, Any]:
    """Returns the JSON body's fields. FastAPI has parsed it already, or will refuse it."""
    if route.body_field and "json" in request.headers.get("content-type", "").lower():
        try:
            body = await request.json()
        except ValueError, RecursionError:
            return {}
        return body if isinstance(body, dict) else {"body": body}
    return {}


def _printable(names: list[str]) -> str | None:
    return next((name[:64] for name in names if name.isprintable()), None)


class Gate:
    """Middleware that admits a caller before their body is read, and records before it answers.

    A picture is recorded by its media type. One that cannot be recorded is not sent.
    """

    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app, self._database = app, backend.database

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        state, hook = scope.setdefault("state", {}), CommitHook()
        failure: Exception | None = None

        async def receive_once_admitted() -> Message:
            # FastAPI reads and parses a body before it calls any dependency.
            if "caller" not in state and isinstance(scope.get("route"), APIRoute):
                try:
                    await admit(Request(scope))
                except REFUSED_ERRORS as error:
                    raise HTTPException(*describe(error)) from error
            return await receive()

        async def send_once_recorded(message: Message) -> None:
            nonlocal failure
            if message["type"] == "http.response.start" and message["status"] < 400:
                try:
                    await self._record_the_rest(state, hook, Headers(raw=message["headers"]))
                except REFUSED_ERRORS as error:
                    failure = error
            if failure is None:
                await send(message)

        with COMMIT_HOOK.set(hook):
            await self._app(scope, receive_once_admitted, send_once_recorded)
        if failure:
            await (await refuse(Request(scope), failure))(scope, receive, send)
        return None

    async def _record_the_rest(
        self, state: dict[str, Any], hook: CommitHook, sent: Headers
    ) -> None:
        """Records a look at a picture, or a change that needed no transaction."""
        if state.get("may_show_picture") and sent.get("content-type", "").startswith("image/"):
            act: Act = state["act"]
            act.kind, hook.write = Kind.PICTURE, act.record
        if hook.write:
            await asyncio.to_thread(self._commit)

    def _commit(self) -> None:
        with self._database.write():
            pass  # The hook writes.
