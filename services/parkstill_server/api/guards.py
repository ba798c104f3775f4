"""The guards by which a route says who may call it, and the check of every call against them.

A route with no guard admits nobody, and one with several admits whoever passes them all.
"""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from cachetools import cached
from fastapi import Depends, Request
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from sqlalchemy import select

from parkstill_server.api.addresses import caller_address
from parkstill_server.auth.authenticator import Authenticator
from parkstill_server.auth.callers import PUBLIC, Caller, Role
from parkstill_server.backend import Backend
from parkstill_server.base.errors import ForbiddenError, NotFoundError, UnauthenticatedError
from parkstill_server.base.fields import Id
from parkstill_server.sites.cameras import Camera, get_camera
from parkstill_server.sites.lots import LotFilter
from parkstill_server.sites.tables import lots


class _Guard(HTTPBearer):
    """Admits some roles, and puts the token in the OpenAPI description."""

    def __init__(self, *roles: Role) -> None:
        super().__init__(scheme_name="Token")
        self.roles = frozenset(roles)

    async def __call__(self, request: Request) -> Caller:  # type: ignore[override]
        return await admit(request)


async def _anyone() -> None: ...
async def _about_no_lot() -> None: ...
async def _not_recorded() -> None: ...


_OPERATORS = (Role.ADMIN, Role.OPERATOR)
_READERS = (*_OPERATORS, Role.PLANNER, Role.READER)

ADMIN = Depends(_Guard(Role.ADMIN))
"""For people, keys, publishing and the audit record."""
OPERATOR = Depends(_Guard(*_OPERATORS))
"""For running lots and cameras, and for every picture."""
OPERATOR_OR_BARRIER = Depends(_Guard(*_OPERATORS, Role.BARRIER))
"""For sending counts. A barrier's token is limited to its lot."""
READER = Depends(_Guard(*_READERS))
"""For figures: planners and readers' keys too."""
OPEN_LOT = Depends(_Guard(*_READERS, Role.PUBLIC))
"""As `READER`, and anyone for a published lot."""
ANYONE = Depends(_anyone)
"""For a route that shows nothing of any lot. Nobody is asked who they are."""

ABOUT_NO_LOT = Depends(_about_no_lot)
"""Admits callers who are limited to some lots, although the route names none and filters none."""
NOT_RECORDED = Depends(_not_recorded)
"""For a route that is no GET and yet stores nothing, or that writes its own audit entry."""


async def _caller(request: Request) -> Caller:
    return await admit(request)


CallerDep = Annotated[Caller, Depends(_caller)]


async def _visible_lots(caller: CallerDep) -> LotFilter:
    return caller.visible_lots


VisibleLots = Annotated[LotFilter, Depends(_visible_lots)]
"""What a route that covers many lots must keep to. Taking it admits limited callers."""


async def _open_lots(visible: VisibleLots, _: Annotated[Caller, OPEN_LOT]) -> LotFilter:
    return visible


OpenLots = Annotated[LotFilter, Depends(_open_lots)]
"""`VisibleLots` and `OPEN_LOT` in one."""


async def _path_camera(request: Request, camera_id: Id, caller: CallerDep) -> Camera:
    return caller.camera or await named_camera(request, camera_id)


PathCamera = Annotated[Camera, Depends(_path_camera)]
"""The camera in the path. It is no guard."""


_OPERATOR_OR_CAMERA = Depends(_Guard(*_OPERATORS, Role.CAMERA))


async def _own_camera(
    request: Request, camera_id: Id, caller: Annotated[Caller, _OPERATOR_OR_CAMERA]
) -> Camera:
    # Called, since each further dependency would slow every report and poll.
    return await _path_camera(request, camera_id, caller)


OwnCamera = Annotated[Camera, Depends(_own_camera)]
"""The camera in the path, for an operator or the camera's own token."""


@dataclass(frozen=True)
class Access:
    """What a route has declared."""

    roles: frozenset[Role] | None
    """None for `ANYONE`."""
    minds_lots: bool
    is_recorded: bool


class UndeclaredAccessError(Exception):
    pass


@cached({}, key=lambda route: (route.endpoint, route.path, *route.methods))
def access_of(route: APIRoute) -> Access:
    calls = list(_calls(route.dependant))
    guards = [call.roles for call in calls if isinstance(call, _Guard)]
    if not guards and _anyone not in calls:
        raise UndeclaredAccessError(
            f"{route.path} does not say who may call it: add dependencies=[GUARD] to it or to "
            "its router, with ADMIN, OPERATOR, READER, OPEN_LOT or ANYONE from api/guards.py"
        )
    return Access(
        roles=frozenset.intersection(*guards) if guards else None,
        minds_lots=_visible_lots in calls or _about_no_lot in calls,
        is_recorded=_not_recorded not in calls,
    )


def _calls(dependant: Dependant) -> Iterator[object]:
    for inner in dependant.dependencies:
        yield inner.call
        yield from _calls(inner)


async def admit(request: Request) -> Caller:
    """Returns the caller, if their role may use the route. It reads no body."""
    state = request.scope.setdefault("state", {})
    if "caller" not in state:
        state["caller"] = await _admit(request)
    caller: Caller = state["caller"]
    return caller


async def _admit(request: Request) -> Caller:
    roles = access_of(request.scope["route"]).roles
    if roles is None:
        return PUBLIC
    authenticator: Authenticator = request.app.state.authenticator
    address, lot_id = caller_address(request), request.path_params.get("lot_id")
    try:
        caller = await authenticator.identify(request, address)
    except UnauthenticatedError:
        # A wrong key is refused, or its owner would take a part of the city for the whole.
        if Role.PUBLIC not in roles or "authorization" in request.headers:
            raise
        authenticator.count_call(address)
        if not await _is_published(request.app.state.backend, lot_id):
            raise _not_published() from None
        return PUBLIC
    if caller.role not in roles:
        raise ForbiddenError(_lacks_role(caller, roles))
    if caller.camera and caller.camera.id != (camera_id := request.path_params.get("camera_id")):
        raise ForbiddenError(f"this token is not camera {camera_id}'s")
    is_anothers = lot_id is not None and not caller.has_lot(lot_id)
    if (
        is_anothers
        and Role.PUBLIC in roles
        and await _is_published(request.app.state.backend, lot_id)
    ):
        return PUBLIC  # Being signed in must not hide what anyone may read.
    return caller


def _lacks_role(caller: Caller, roles: frozenset[Role]) -> str:
    least = next((role for role in (Role.PLANNER, Role.OPERATOR) if role in roles), Role.ADMIN)
    needed = {
        Role.PLANNER: "an account, a reader's key or the admin token",
        Role.OPERATOR: "an operator, an admin or the admin token",
        Role.ADMIN: "an admin or the admin token",
    }
    given = {
        Role.CAMERA: "a camera's token",
        Role.BARRIER: "a barrier's token",
        Role.READER: "a reader's key",
    }
    return f"this needs {needed[least]}, not {given.get(caller.role, f'the role {caller.role}')}"


async def check_lots(request: Request, sent: Mapping[str, object]) -> None:
    """Raises unless each lot and camera that the request names is one of the caller's.

    They are named by `lot_id` or `camera_id` in the path, or by `lot` or `camera` in the query
    or in `sent`, the JSON body. Another's lot and a missing one look alike.
    """
    caller = await admit(request)
    if caller.role is Role.PUBLIC and access_of(request.scope["route"]).roles:
        lot_id = request.query_params.get("lot")
        if lot_id and not await _is_published(request.app.state.backend, lot_id):
            raise _not_published()
    if caller.lots is None:
        return
    own = f"you are limited to the lots {', '.join(sorted(caller.lots)) or '(none)'}"
    lot_ids: list[str | None] = [*names_in(request, sent, "lot")]
    for camera_id in names_in(request, sent, "camera"):
        lot_ids.append(await lot_of_camera(request, camera_id))
    if not all(map(caller.has_lot, lot_ids)):
        raise ForbiddenError(own)
    if not lot_ids and not access_of(request.scope["route"]).minds_lots:
        raise ForbiddenError(f"this covers all lots, and {own}")


def names_in(request: Request, sent: Mapping[str, object], subject: str) -> list[str]:
    """Returns the ids that the request gives for a `lot` or a `camera`, the path's first."""
    query = request.query_params.getlist(subject) if request.scope["query_string"] else []
    given = (request.path_params.get(f"{subject}_id"), *query, sent.get(subject))
    return [each for each in given if isinstance(each, str)]


async def named_camera(request: Request, camera_id: str) -> Camera:
    """Looks a camera up, once for the request. So the camera checked is the camera acted on."""
    backend: Backend = request.app.state.backend

    def find() -> Camera:
        with backend.database.read() as connection:
            return get_camera(connection, camera_id)

    known: dict[str, Camera] = request.scope["state"].setdefault("cameras", {})
    if camera_id not in known:
        known[camera_id] = await asyncio.to_thread(find)
    return known[camera_id]


async def lot_of_camera(request: Request, camera_id: str) -> str | None:
    """Returns the lot of the camera that a text names. The text need not be a valid id."""
    if camera_id.isprintable():
        with suppress(NotFoundError):
            return (await named_camera(request, camera_id)).lot_id
    return None


async def _is_published(backend: Backend, lot_id: str | None) -> bool:
    """Tells whether that lot is published or, with None, any lot is."""

    def look() -> bool:
        query = select(lots.c.id).where(lots.c.published)
        if lot_id is not None:
            query = query.where(lots.c.id == lot_id)
        with backend.database.read() as connection:
            return connection.scalar(query.limit(1)) is not None

    return (lot_id or "").isprintable() and await asyncio.to_thread(look)


def _not_published() -> UnauthenticatedError:
    return UnauthenticatedError(
        "that is not published: send the header Authorization: Bearer TOKEN"
    )
