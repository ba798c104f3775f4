"""Reads a camera that answers an HTTP request with a picture."""

import re
import time
from collections.abc import Generator
from contextlib import closing
from urllib.request import parse_http_list

import httpx2

from parkstill_core.media.images import MAX_IMAGE_BYTES
from parkstill_edge.sources.capture import SourceError
from parkstill_edge.sources.tls import Trust, tls_context, tls_failure

_MAX_REQUESTS = 10  # For one picture: redirects, and the login.
_NEW_CHALLENGE = re.compile(r"[\w-]+(\s+[^\s=].*)?")  # A scheme, where a parameter has `=` next.


class _DigestAuth(httpx2.DigestAuth):
    """Finds its challenge among others in one header, where httpx2 wants a header to itself."""

    def auth_flow(self, request: httpx2.Request) -> Generator[httpx2.Request, httpx2.Response]:
        flow = super().auth_flow(request)
        response = yield next(flow)
        if response.status_code == 401 and (challenge := _digest_challenge(response)):
            response.headers["WWW-Authenticate"] = challenge
            yield flow.send(response)


def _digest_challenge(response: httpx2.Response) -> str | None:
    challenges: list[str] = []
    for item in filter(None, parse_http_list(response.headers.get("WWW-Authenticate", ""))):
        if _NEW_CHALLENGE.fullmatch(item) or not challenges:
            challenges.append(item)
        else:
            challenges[-1] += f", {item}"
    return next((one for one in challenges if one.lower().startswith("digest ")), None)


class SnapshotCamera:
    def __init__(self, address: str, timeout: float, verify: Trust) -> None:
        try:
            url = httpx2.URL(address)
        except httpx2.InvalidURL:
            raise SourceError("the address is not valid: percent-encode its password") from None
        self._login = url.username, url.password
        # Left in the address, the password would go in clear to a camera that wants Digest.
        self._url = url.copy_with(userinfo=b"")
        self._auth: httpx2.Auth | None = None
        self._timeout = timeout
        self._http = httpx2.Client(
            verify=tls_context(verify),
            trust_env=False,  # The camera is on this side of any proxy.
            headers={"Cache-Control": "no-cache"},
        )

    def grab(self) -> bytes:
        try:
            return self._fetch(time.monotonic() + self._timeout)
        except httpx2.HTTPError as error:
            cause = tls_failure(error) or f"no picture from the camera: {self._cause_of(error)}"
            raise SourceError(cause) from None
        except KeyError, NotImplementedError, ValueError:
            raise SourceError("the camera asks for a kind of Digest login not supported") from None

    def close(self) -> None:
        self._http.close()

    def _cause_of(self, error: httpx2.HTTPError) -> str:
        """In words of our own, since the error's may quote the address and its password."""
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
            return "nothing answers at its address"
        if isinstance(error, httpx2.TimeoutException):
            return f"it was silent for {self._timeout:g} s"
        return "its answer broke off, or is not HTTP"

    def _fetch(self, deadline: float) -> bytes:
        """Follows redirects itself: a Digest login is made for one path, and httpx2 keeps it."""
        url = self._url
        for _ in range(_MAX_REQUESTS):
            request = self._http.build_request("GET", url, timeout=self._time_left(deadline))
            auth = self._auth if self._may_log_in(url) else None
            with closing(self._http.send(request, auth=auth, stream=True)) as response:
                if response.is_success:
                    return self._picture(response, deadline)
            if response.next_request:
                url = response.next_request.url
            elif response.status_code != 401:
                raise SourceError(f"the camera answered {response.status_code}")
            elif not self._may_log_in(url):
                raise SourceError(
                    f"the camera redirects to {url.scheme}://{url.netloc.decode()}, which asks "
                    "for a login: if you trust it with the password, give it as the source"
                )
            elif auth or not any(self._login):
                raise SourceError("the camera answered 401: check the user and password")
            else:
                scheme = _DigestAuth if _digest_challenge(response) else httpx2.BasicAuth
                self._auth = scheme(*self._login)
        raise SourceError("the camera redirects without end")

    def _may_log_in(self, url: httpx2.URL) -> bool:
        """Whether the address is the camera's own, or its move from HTTP up to HTTPS."""
        own = self._url
        is_upgrade = (own.scheme, url.scheme) == ("http", "https")
        is_same = (url.scheme, url.port) == (own.scheme, own.port)
        return url.host == own.host and (is_same or is_upgrade)

    def _time_left(self, deadline: float) -> float:
        if (left := deadline - time.monotonic()) <= 0:
            raise SourceError(f"the camera took over {self._timeout:g} s to send a picture")
        return left

    def _picture(self, response: httpx2.Response, deadline: float) -> bytes:
        """Reads the body or, of an endless MJPEG stream, its first part."""
        boundary = response.headers.get("Content-Type", "").partition("boundary=")[2]
        separator = b"--" + boundary.split(";")[0].strip('"- ').encode()
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            # Only the new end is searched, or a flood would cost the square of its length.
            has_new = boundary and separator in body[-len(chunk) - len(separator) :]
            if has_new and len(parts := body.split(separator, 2)) == 3:
                return bytes(parts[1].partition(b"\r\n\r\n")[2])
            if len(body) > MAX_IMAGE_BYTES:
                break  # Enough for the decoder to refuse it.
            self._time_left(deadline)
        return bytes(body)
