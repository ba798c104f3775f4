"""The server's API, as the operator's commands and the demo call it."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from parkstill_core.errors import ParkstillError
from parkstill_server.auth.admin_token import read_admin_token


class Client:
    def __init__(self, server: str, token: str) -> None:
        self.server = server.rstrip("/")
        self._headers = {b"Authorization": f"Bearer {token}".encode()}
        self._tls = httpx.create_ssl_context()  # Making one takes longer than most calls.

    def call(self, method: str, *path: str, json: object = None, **params: Any) -> Any:
        """The answer's JSON. `path` is what follows /v1, a segment at a time."""
        answer = self._send(method, path, json, params, "application/json")
        return answer.json() if answer.content else None

    def export(self, *path: str, **params: Any) -> bytes:
        """A whole table, as CSV."""
        return self._send("GET", path, None, params | {"format": "csv"}, "text/csv").content

    def every(self, *path: str) -> list[dict[str, Any]]:
        """All the pages of a list."""
        items: list[dict[str, Any]] = []
        while page := self.call("GET", *path, after=items[-1]["id"] if items else None):
            items += page
        return items

    def _send(
        self, method: str, path: tuple[str, ...], json: object, params: dict[str, Any], kind: str
    ) -> httpx.Response:
        url = "/".join([self.server, "v1", *(quote(segment, safe="") for segment in path)])
        given = {name: value for name, value in params.items() if value is not None}
        try:
            answer = httpx.request(
                method,
                url,
                json=json,
                params=given,
                headers=self._headers,
                verify=self._tls,
                timeout=60,
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise ParkstillError(
                f"cannot reach {self.server} ({error}): start `parkstill serve`, or give --server"
            ) from error
        if answer.status_code in (httpx.codes.ACCEPTED, httpx.codes.NO_CONTENT):
            return answer
        expected = "application/json" if answer.is_error else kind
        if answer.headers.get("content-type", "").partition(";")[0] != expected:
            raise ParkstillError(f"{url} answered {answer.status_code}, and not as Parkstill does")
        if answer.is_error:
            raise ParkstillError(answer.json()["detail"])
        return answer


def connect(server: str, token: str | None, data_dir: Path | None) -> Client:
    folder = data_dir or Path("parkstill-data")
    token = token or read_admin_token(folder)
    if not token:
        raise ParkstillError(
            f"no admin token in {folder}: give the server's --data-dir, "
            "or set PARKSTILL_ADMIN_TOKEN or, to a reader's key, PARKSTILL_KEY"
        )
    return Client(server, token)
