"""Sends requests to the server, and turns every failure into a one-line error."""

from typing import Any
from urllib.parse import quote

import httpx2

from parkstill_core.errors import ParkstillError


class Transport:
    """Makes authenticated HTTP calls. A `path` is what follows /v1, a segment at a time."""

    def __init__(self, server: str, token: str | None) -> None:
        self.server = server.rstrip("/")
        self._headers = {b"Authorization": f"Bearer {token}".encode()} if token else {}
        self._tls = httpx2.create_ssl_context()  # Making one takes longer than most calls.

    def json(self, method: str, *path: str, body: object = None, **params: Any) -> Any:
        """Makes a call, and returns the JSON that it answers. None leaves a parameter out."""
        response = self._send(method, path, body, params, "application/json")
        return response.json() if response.content else None

    def csv(self, *path: str, **params: Any) -> bytes:
        """Fetches a whole table as CSV."""
        return self.file("text/csv", *path, format="csv", **params)

    def file(self, kind: str, /, *path: str, **params: Any) -> bytes:
        """Fetches an answer of that media type."""
        return self._send("GET", path, None, params, kind).content

    def all_pages(self, *path: str, **params: Any) -> list[dict[str, Any]]:
        """Fetches every item of a paged list."""
        items: list[dict[str, Any]] = []
        while page := self.json("GET", *path, after=items[-1]["id"] if items else None, **params):
            items += page
        return items

    def _send(
        self, method: str, path: tuple[str, ...], body: object, params: dict[str, Any], kind: str
    ) -> httpx2.Response:
        url = "/".join([self.server, "v1", *(quote(segment, safe="") for segment in path)])
        given = {name: value for name, value in params.items() if value is not None}
        try:
            response = httpx2.request(
                method,
                url,
                content=body if isinstance(body, bytes) else None,
                json=None if isinstance(body, bytes) else body,
                params=given,
                headers=self._headers,
                verify=self._tls,
                timeout=60,
            )
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ParkstillError(
                f"cannot reach {self.server} ({error}): start `parkstill serve`, or give --server"
            ) from error
        if response.status_code in (httpx2.codes.ACCEPTED, httpx2.codes.NO_CONTENT):
            return response
        expected = "application/json" if response.is_error else kind
        if response.headers.get("content-type", "").partition(";")[0] != expected:
            raise ParkstillError(
                f"{url} answered {response.status_code}, and not as Parkstill does"
            )
        if response.is_error:
            raise ParkstillError(response.json()["detail"])
        return response
