"""Reads a camera that answers an HTTP request with a picture."""

import time

import httpx

from parkstill_core.media.images import MAX_IMAGE_BYTES
from parkstill_edge.sources.capture import SourceError


class SnapshotCamera:
    def __init__(self, address: str, timeout: float, verify: bool) -> None:
        try:
            url = httpx.URL(address)
        except httpx.InvalidURL:
            raise SourceError("the address is not valid: percent-encode its password") from None
        self._login = url.username, url.password
        # Left in the address, the password would go in clear to a camera that wants Digest.
        self._url = url.copy_with(userinfo=b"")
        self._timeout = timeout
        self._http = httpx.Client(
            timeout=timeout,
            verify=verify,
            follow_redirects=True,
            trust_env=False,  # The camera is on this side of any proxy.
            headers={"Cache-Control": "no-cache"},
        )

    def grab(self) -> bytes:
        try:
            with self._http.stream("GET", self._url) as response:
                if response.is_success:
                    return self._picture(response)
        except httpx.HTTPError as error:
            raise SourceError(f"no picture from the camera ({type(error).__name__})") from None
        except KeyError, NotImplementedError:
            raise SourceError("the camera asks for a kind of Digest login not supported") from None
        if response.status_code != 401:
            raise SourceError(f"the camera answered {response.status_code}")
        if self._http.auth or not any(self._login):
            raise SourceError("the camera answered 401: check the user and password")
        digest = "digest" in response.headers.get("WWW-Authenticate", "").lower()
        self._http.auth = (httpx.DigestAuth if digest else httpx.BasicAuth)(*self._login)
        return self.grab()

    def close(self) -> None:
        self._http.close()

    def _picture(self, response: httpx.Response) -> bytes:
        """Reads the body or, of an endless MJPEG stream, its first part."""
        boundary = response.headers.get("Content-Type", "").partition("boundary=")[2]
        separator = b"--" + boundary.split(";")[0].strip('"- ').encode()
        deadline = time.monotonic() + self._timeout
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if boundary and len(parts := body.split(separator, 2)) == 3:
                return bytes(parts[1].partition(b"\r\n\r\n")[2])
            if len(body) > MAX_IMAGE_BYTES:
                break  # Enough for the decoder to refuse it.
            if time.monotonic() > deadline:
                raise SourceError(f"the camera took over {self._timeout:g} s to send a picture")
        return bytes(body)
