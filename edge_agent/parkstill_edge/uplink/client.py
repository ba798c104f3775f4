"""The calls that the agent makes to the server."""

import gzip
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote

import httpx2
from pydantic import AwareDatetime, BaseModel, ValidationError

from parkstill_core.errors import ParkstillError, first_problem
from parkstill_core.text.times import format_time
from parkstill_core.wire.bundle import MAX_BUNDLED_BODY, Answer, Call, CallName, CameraCalls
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
# Well over a poll's interval: a TLS handshake costs as many bytes as several minutes' requests.
_KEEP_ALIVE_SECONDS = 300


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


def connect(server: str) -> httpx2.Client:
    """Returns the connection to a server, which any number of cameras' clients can share."""
    http = httpx2.Client(
        base_url=server,
        timeout=httpx2.Timeout(60, connect=10),
        limits=httpx2.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS),
    )
    http.headers["Accept-Encoding"] = "gzip"
    del http.headers["Accept"], http.headers["Connection"]  # They only say what is the default.
    return http


def request(http: httpx2.Client, method: str, path: str, **options: Any) -> httpx2.Response:
    try:
        return http.request(method, path, **options)
    except httpx2.HTTPError as error:
        reason = str(error) or type(error).__name__
        raise LinkError(f"cannot reach {str(http.base_url).rstrip('/')}: {reason}") from error


def passing_failure(response: httpx2.Response, call: str) -> LinkError:
    message = f"the server answered {response.status_code} to {call}: {_detail(response)}"
    return LinkError(message, response.status_code, _retry_after(response))


class ServerClient:
    def __init__(
        self, settings: Settings, clock: Clock, http: httpx2.Client, *, as_agent: bool = False
    ) -> None:
        """Only a client that is `as_agent` counts as a twin of another."""
        assert settings.token is not None
        self._id, self._token = settings.camera, settings.token.get_secret_value()
        self._clock = clock
        self._polled: tuple[str, Assignment] | None = None
        self._as_agent = as_agent
        self._date_checked = 0.0
        self.date_ahead: float | None = None
        """How many seconds the last poll's `Date` was ahead of the clock's steady time."""
        self._camera = f"/v1/cameras/{quote(settings.camera, safe='')}"
        self._http = http
        self._answers: dict[str, httpx2.Response] = {}
        self._asked_at = clock.now()

    def bundled(self, calls: list[Call]) -> CameraCalls:
        self._asked_at = self._clock.now()
        return CameraCalls(id=self._id, token=self._token, calls=calls)

    def keep_answers(self, answers: Mapping[CallName, Answer], date: str | None) -> None:
        """Keeps a bundle's answers, each for the next call of its name."""
        for name, answer in answers.items():
            headers = answer.headers | ({"Date": date} if date else {})
            self._answers[name] = httpx2.Response(answer.status, headers=headers, text=answer.body)
        if polled := self._answers.get("assignment"):
            self._note_time(polled)  # Now, since other cameras' steps may come first.

    def forget_answers(self) -> None:
        self._answers.clear()

    def _poll_headers(self) -> dict[str, str]:
        headers = {"If-None-Match": self._polled[0]} if self._polled else {}
        if self._as_agent:
            host = re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname())[:64] or "unnamed"
            headers[AGENT_HEADER] = f"{self._clock.run}@{host}"
        return headers

    def assignment_call(self) -> Call:
        return Call(name="assignment", headers=self._poll_headers())

    def assignment(self) -> Assignment:
        is_answered, self._asked_at = "assignment" in self._answers, self._clock.now()
        response = self._call("GET", "assignment", {200, 304}, headers=self._poll_headers())
        if not (response.status_code == 304 and self._polled):
            self._polled = response.headers.get("ETag", '""'), _parse(Assignment, response)
        if not is_answered:
            self._note_time(response)
        return self._polled[1]

    def _note_time(self, response: httpx2.Response) -> None:
        self.date_ahead = None
        with suppress(KeyError, ValueError):
            date = parsedate_to_datetime(response.headers["Date"])
            date = date if date.tzinfo else date.replace(tzinfo=UTC)
            self.date_ahead = (date - self._clock.now()).total_seconds()
        if (milliseconds := response.headers.get(TIME_HEADER, "")).isdecimal():
            server_time = datetime.fromtimestamp(int(milliseconds) / 1000, UTC)
            self._clock.compare(server_time, self._asked_at)
            self._date_checked = self.date_ahead or 0.0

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
        contact = _parse(_Contact, self._call("GET", "", {200}))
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

    def reports_call(
        self, reports: list[Report], layout: str | None, since: datetime | None
    ) -> Call | None:
        """Returns what `send_reports` would send, unless it is too large for a bundle."""
        body = write_reports(reports)
        if len(body) > MAX_BUNDLED_BODY:
            return None
        return Call(name="statuses", headers=_basis(layout, since), body=body.decode())

    def send_picture(self, image: bytes) -> None:
        headers = {"Content-Type": "application/octet-stream"}
        self._call("PUT", "picture", {204}, content=image, headers=headers)

    def send_reports(
        self, reports: list[Report], layout: str | None, since: datetime | None
    ) -> None:
        """Sends reports of one layout. See `LAYOUT_HEADER` and `SINCE_HEADER`."""
        body = write_reports(reports)
        headers = {"Content-Type": "text/csv"} | _basis(layout, since)
        packed = gzip.compress(body, mtime=0)
        if len(packed) + len("Content-Encoding: gzip\r\n") < len(body):
            body, headers["Content-Encoding"] = packed, "gzip"
        self._call("POST", "statuses", {200}, content=body, headers=headers)

    def send_crops(self, sheet: CropSheet) -> None:
        self._call("POST", "crops", {202}, json=sheet.model_dump(mode="json"))

    def send_health(self, health: AgentHealth) -> None:
        self._call("PUT", "health", {204}, json=health.model_dump())

    def _call(self, method: str, path: str, expected: set[int], **options: Any) -> httpx2.Response:
        response = self._answers.pop(path, None)
        if response is None:
            options["headers"] = {"Authorization": f"Bearer {self._token}"} | options.get(
                "headers", {}
            )
            response = request(self._http, method, f"{self._camera}/{path}".rstrip("/"), **options)
        status = response.status_code
        # A hotspot's login page answers 200 to anything, and must not count as delivery.
        if status in expected and "html" not in response.headers.get("Content-Type", ""):
            return response
        detail = _detail(response)
        answered = f"answered {status} to {method} {path}"
        if self._is_refused_for_good(response):
            raise RefusedError(f"the server {answered}: {detail}", status)
        if response.is_client_error and (status not in _PASSING or detail == _FOREIGN):
            size = f" of {len(body)} bytes" if (body := options.get("content")) else ""
            raise BlockedError(
                f"a proxy {answered}{size}: {detail}", status, _retry_after(response)
            )
        raise passing_failure(response, f"{method} {path}")

    def _is_refused_for_good(self, response: httpx2.Response) -> bool:
        if self._polled and self._polled[1].camera_key is None:
            # The first release marks nothing. An agent keeps within its limits of size, so it
            # refuses only with a 422, which proxies do not give.
            return response.status_code == 422 and _detail(response) != _FOREIGN
        return REFUSED_HEADER in response.headers


def _basis(layout: str | None, since: datetime | None) -> dict[str, str]:
    headers = {LAYOUT_HEADER: layout, SINCE_HEADER: since and format_time(since)}
    return {name: value for name, value in headers.items() if value}


def _retry_after(response: httpx2.Response) -> int:
    wait = response.headers.get("Retry-After", "")
    return min(int(wait), _MAX_RETRY_AFTER) if wait.isdecimal() else 0


def _parse[Model: BaseModel](model: type[Model], response: httpx2.Response) -> Model:
    try:
        return model.model_validate_json(response.content)
    except ValidationError as error:
        problem = first_problem(error)
        raise LinkError(f"the server's {model.__name__} is not valid: {problem}") from error


def _detail(response: httpx2.Response) -> str:
    try:
        return " ".join(str(response.json()["detail"]).split())[:300]
    except ValueError, KeyError, TypeError:
        return _FOREIGN
