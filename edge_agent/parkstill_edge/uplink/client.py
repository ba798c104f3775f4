"""The calls that the agent makes to the server."""

import gzip
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from parkstill_core.errors import ParkstillError, first_problem
from parkstill_core.text.times import format_time
from parkstill_core.wire.protocol import AgentHealth, Assignment, VersionedLayout
from parkstill_core.wire.status_csv import Report, write_reports
from parkstill_edge.clock import Clock
from parkstill_edge.settings import Settings

_REFUSED_FOR_GOOD = frozenset({400, 413, 415, 422})
_MAX_RETRY_AFTER = 3600


class LinkError(ParkstillError):
    """A call to the server failed, and may succeed later."""

    def __init__(self, message: str, status: int | None = None, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class RefusedError(LinkError):
    """The server refused what was sent, and always will."""


class ServerClient:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        assert settings.token is not None
        self._server = str(settings.server).rstrip("/")
        self._clock = clock
        self._polled: tuple[str, Assignment] | None = None
        self._http = httpx.Client(
            base_url=f"{self._server}/v1/cameras/{quote(settings.camera, safe='')}/",
            timeout=httpx.Timeout(60, connect=10),
        )
        # In place of the default headers, which would outweigh most reports.
        self._http.headers = httpx.Headers(
            {"Authorization": f"Bearer {settings.token.get_secret_value()}"}
        )

    def assignment(self) -> Assignment:
        headers = {"If-None-Match": self._polled[0]} if self._polled else {}
        asked_at = self._clock.now()
        response = self._call("GET", "assignment", {200, 304}, headers=headers)
        if not (response.status_code == 304 and self._polled):
            self._polled = response.headers.get("ETag", '""'), _parse(Assignment, response)
        with suppress(KeyError, ValueError):
            date = parsedate_to_datetime(response.headers["Date"])
            self._clock.compare(date if date.tzinfo else date.replace(tzinfo=UTC), asked_at)
        return self._polled[1]

    def layout(self) -> VersionedLayout:
        return _parse(VersionedLayout, self._call("GET", "layout", {200}))

    def model(self) -> bytes:
        return self._call("GET", "model", {200}).content

    def send_frame(self, image: bytes, captured_at: datetime) -> None:
        when = {"captured_at": format_time(captured_at)}
        headers = {"Content-Type": "application/octet-stream"}
        self._call("POST", "frames", {202}, content=image, params=when, headers=headers)

    def send_reports(self, reports: list[Report]) -> None:
        body, headers = write_reports(reports), {"Content-Type": "text/csv"}
        packed = gzip.compress(body, mtime=0)
        if len(packed) + len("Content-Encoding: gzip\r\n") < len(body):
            body, headers["Content-Encoding"] = packed, "gzip"
        self._call("POST", "statuses", {200}, content=body, headers=headers)

    def send_health(self, health: AgentHealth) -> None:
        self._call("PUT", "health", {204}, json=health.model_dump())

    def close(self) -> None:
        self._http.close()

    def _call(self, method: str, path: str, expected: set[int], **request: Any) -> httpx.Response:
        try:
            response = self._http.request(method, path, **request)
        except httpx.HTTPError as error:
            reason = str(error) or type(error).__name__
            raise LinkError(f"cannot reach {self._server}: {reason}") from error
        status = response.status_code
        # A hotspot's login page answers 200 to anything, and must not count as delivery.
        if status in expected and "html" not in response.headers.get("Content-Type", ""):
            return response
        message = f"the server answered {status} to {method} {path}: {_detail(response)}"
        if status in _REFUSED_FOR_GOOD:
            raise RefusedError(message, status)
        wait = response.headers.get("Retry-After", "")
        seconds = min(int(wait), _MAX_RETRY_AFTER) if wait.isdecimal() else 0
        raise LinkError(message, status, seconds)


def _parse[Model: BaseModel](model: type[Model], response: httpx.Response) -> Model:
    try:
        return model.model_validate_json(response.content)
    except ValidationError as error:
        problem = first_problem(error)
        raise LinkError(f"the server's {model.__name__} is not valid: {problem}") from error


def _detail(response: httpx.Response) -> str:
    try:
        return " ".join(str(response.json()["detail"]).split())[:300]
    except ValueError, KeyError, TypeError:
        return "not a Parkstill answer"
