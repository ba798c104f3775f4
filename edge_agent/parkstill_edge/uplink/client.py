"""The calls that the agent makes to the server."""

import gzip
import re
import socket
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import AwareDatetime, BaseModel, ValidationError

from parkstill_core.errors import ParkstillError, first_problem
from parkstill_core.text.times import format_time
from parkstill_core.wire.crops import CropSheet
from parkstill_core.wire.protocol import (
    AGENT_HEADER,
    LAYOUT_HEADER,
    REFUSED_HEADER,
    SINCE_HEADER,
    TIME_HEADER,
    AgentHealth,
    Assignment,
    Closures,
    LayoutView,
    VersionedLayout,
)
from parkstill_core.wire.status_csv import Report, write_reports
from parkstill_edge.clock import SLACK_SECONDS, Clock
from parkstill_edge.settings import Settings

# The server gives these for reasons that pass. Any other 4xx without its mark is a proxy's.
_PASSING = frozenset({401, 403, 404, 408, 409, 429})
_FOREIGN = "not a Parkstill answer"
_MAX_RETRY_AFTER = 3600


class LinkError(ParkstillError):
    """A call to the server failed, and may succeed later."""

    def __init__(self, message: str, status: int | None = None, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class RefusedError(LinkError):
    """The server refused what was sent, and always will."""


class BlockedError(LinkError):
    """Something between the agent and the server refused a request, and may be put right."""


class _Contact(BaseModel):
    last_contact_at: AwareDatetime


class ServerClient:
    def __init__(self, settings: Settings, clock: Clock, *, as_agent: bool = False) -> None:
        """Only a client that is `as_agent` counts as a twin of another."""
        assert settings.token is not None
        self._server = str(settings.server).rstrip("/")
        self._clock = clock
        self._polled: tuple[str, Assignment] | None = None
        self._as_agent = as_agent
        self._date_checked = 0.0
        self.date_ahead: float | None = None
        """How many seconds the last poll's `Date` was ahead of the clock's steady time."""
        self._camera = f"{self._server}/v1/cameras/{quote(settings.camera, safe='')}"
        self._http = httpx.Client(
            base_url=f"{self._camera}/",
            headers={"Authorization": f"Bearer {settings.token.get_secret_value()}"},
            timeout=httpx.Timeout(60, connect=10),
        )

    def assignment(self) -> Assignment:
        headers = {"If-None-Match": self._polled[0]} if self._polled else {}
        if self._as_agent:
            host = re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname())[:64] or "unnamed"
            headers[AGENT_HEADER] = f"{self._clock.run}@{host}"
        asked_at = self._clock.now()
        response = self._call("GET", "assignment", {200, 304}, headers=headers)
        if not (response.status_code == 304 and self._polled):
            self._polled = response.headers.get("ETag", '""'), _parse(Assignment, response)
        self.date_ahead = None
        with suppress(KeyError, ValueError):
            date = parsedate_to_datetime(response.headers["Date"])
            date = date if date.tzinfo else date.replace(tzinfo=UTC)
            self.date_ahead = (date - self._clock.now()).total_seconds()
        if (milliseconds := response.headers.get(TIME_HEADER, "")).isdecimal():
            self._clock.compare(datetime.fromtimestamp(int(milliseconds) / 1000, UTC), asked_at)
            self._date_checked = self.date_ahead or 0.0
        return self._polled[1]

    @property
    def time_is_in_doubt(self) -> bool:
        """Whether the last poll gave no time of the server's own, and the clock may be out."""
        moved = abs((self.date_ahead or 0.0) - self._date_checked) > SLACK_SECONDS
        return moved or not self._clock.is_set

    def ask_time(self, health: AgentHealth) -> None:
        """Sets the clock from a first-release server, whose `Date` may be a proxy's.

        That server tells its own time only as the camera's last contact, which health makes now.
        """
        asked_at = self._clock.now()
        self.send_health(health)
        contact = _parse(_Contact, self._call("GET", self._camera, {200}))
        self._clock.compare(contact.last_contact_at, asked_at)
        self._date_checked = self.date_ahead or 0.0

    def closures(self) -> Closures:
        return _parse(Closures, self._call("GET", "closures", {200}))

    def layout(self) -> VersionedLayout:
        return _parse(VersionedLayout, self._call("GET", "layout", {200}))

    def layout_view(self, version: int) -> LayoutView | None:
        """None from a first-release server."""
        try:
            response = self._call("GET", "layout/view", {200}, params={"version": version})
        except LinkError as error:
            if error.status == 404:
                return None
            raise
        return _parse(LayoutView, response)

    def model(self) -> bytes:
        return self._call("GET", "model", {200}).content

    def send_frame(self, image: bytes, captured_at: datetime) -> None:
        when = {"captured_at": format_time(captured_at)}
        headers = {"Content-Type": "application/octet-stream"}
        self._call("POST", "frames", {202}, content=image, params=when, headers=headers)

    def send_reports(
        self, reports: list[Report], layout: str | None, since: datetime | None
    ) -> None:
        """Sends reports of one layout. See `LAYOUT_HEADER` and `SINCE_HEADER`."""
        body, headers = write_reports(reports), {"Content-Type": "text/csv"}
        if layout:
            headers[LAYOUT_HEADER] = layout
        if since:
            headers[SINCE_HEADER] = format_time(since)
        packed = gzip.compress(body, mtime=0)
        if len(packed) + len("Content-Encoding: gzip\r\n") < len(body):
            body, headers["Content-Encoding"] = packed, "gzip"
        self._call("POST", "statuses", {200}, content=body, headers=headers)

    def send_crops(self, sheet: CropSheet) -> None:
        self._call("POST", "crops", {202}, json=sheet.model_dump(mode="json"))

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
        detail = _detail(response)
        answered = f"answered {status} to {method} {path}"
        if self._is_refused_for_good(response):
            raise RefusedError(f"the server {answered}: {detail}", status)
        wait = response.headers.get("Retry-After", "")
        seconds = min(int(wait), _MAX_RETRY_AFTER) if wait.isdecimal() else 0
        if response.is_client_error and (status not in _PASSING or detail == _FOREIGN):
            size = f" of {len(body)} bytes" if (body := request.get("content")) else ""
            raise BlockedError(f"a proxy {answered}{size}: {detail}", status, seconds)
        raise LinkError(f"the server {answered}: {detail}", status, seconds)

    def _is_refused_for_good(self, response: httpx.Response) -> bool:
        if self._polled and self._polled[1].camera_key is None:
            # The first release marks nothing. An agent keeps within its limits of size, so it
            # refuses only with a 422, which proxies do not give.
            return response.status_code == 422 and _detail(response) != _FOREIGN
        return REFUSED_HEADER in response.headers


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
        return _FOREIGN
