"""Turns every failure into a status code and `{"detail": "one line"}`."""

import json
from collections.abc import Mapping
from typing import Any

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from parkstill_core.errors import InputError, ParkstillError, TooLargeError
from parkstill_core.validation import describe_problem
from parkstill_core.wire.protocol import REFUSED_HEADER
from parkstill_server.api.frame_addresses import takes_frame
from parkstill_server.base import errors

RETRY = {"Retry-After": "10"}
# Cameras that cannot send a Bearer header wait for this challenge before they send Basic.
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="Parkstill"'}
_STATUSES: dict[type[ParkstillError], tuple[int, Mapping[str, str]]] = {
    errors.UnauthenticatedError: (401, {"WWW-Authenticate": "Bearer"}),
    errors.ForbiddenError: (403, {}),
    errors.NotFoundError: (404, {}),
    errors.ConflictError: (409, {}),
    TooLargeError: (413, {}),
    InputError: (422, {}),
    errors.BusyError: (429, RETRY),
    errors.TooManyFailuresError: (429, {"Retry-After": "900"}),
    errors.ProviderError: (502, RETRY),
    errors.StorageError: (507, RETRY),
}
# An agent gives up what was refused with these. A 400 may be a connection that was cut.
_FOR_GOOD = (413, 415, 422)
_DATABASE_AWAY = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
REFUSED_ERRORS: tuple[type[Exception], ...] = (*_STATUSES, *_DATABASE_AWAY)


class Refusal(BaseModel):
    detail: str


REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Refusal, "description": "Refused, for the reason in `detail`."},
    "5XX": {"model": Refusal, "description": "Not stored. Send it again after `Retry-After`."},
}


def add_refusals(app: FastAPI) -> None:
    others = (RequestValidationError, HTTPException, ClientDisconnect)
    for kind in (*REFUSED_ERRORS, *others):
        app.add_exception_handler(kind, refuse)


async def refuse(request: Request, error: Exception) -> Response:
    status, detail, headers = describe(error)
    path = request.scope["path"]
    if status == 401 and takes_frame(request.scope):
        headers = _CHALLENGE
    if status in _FOR_GOOD:
        headers = {**(headers or {}), REFUSED_HEADER: "for-good"}
    structlog.get_logger().info(
        "refused", method=request.method, path=path, status=status, detail=detail
    )
    # Escaped to ASCII, since the detail may quote text that is not valid Unicode.
    return Response(json.dumps({"detail": detail}), status, headers, "application/json")


def describe(error: Exception) -> tuple[int, str, Mapping[str, str] | None]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail, error.headers
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        if isinstance(problem.get("input"), bytes):
            return 415, "send JSON, with Content-Type: application/json", None
        if problem["type"] == "json_invalid":
            return 422, f"the body is not valid JSON: {problem['ctx']['error']}", None
        return 422, describe_problem({**problem, "loc": problem["loc"][1:]}), None
    if isinstance(error, _DATABASE_AWAY):
        return 503, "the database is out of reach or busy: send this again", RETRY
    for kind, (status, headers) in _STATUSES.items():
        if isinstance(error, kind):
            return status, str(error), headers
    return 400, "the connection closed before the body was complete", None
