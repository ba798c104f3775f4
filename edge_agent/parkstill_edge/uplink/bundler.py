"""Makes several cameras' polls and reports as one request."""

import gzip
import time
from collections.abc import Mapping

import httpx2
from pydantic import ValidationError

from parkstill_core.wire.bundle import BUNDLE_PATH, Bundle, BundleAnswers, Call
from parkstill_edge.uplink.client import ServerClient, passing_failure, request

_TRY_AGAIN_SECONDS = 600


class Bundler:
    """Leaves each answer with its camera's client, which then need not make that call.

    So where an older server or a proxy refuses bundles, each call is simply made on its own.
    """

    def __init__(self, http: httpx2.Client) -> None:
        self._http = http
        self._refused_until = 0.0

    def send(self, calls: Mapping[ServerClient, list[Call]]) -> None:
        """Raises `LinkError` if the server is away or busy."""
        if sum(map(len, calls.values())) < 2 or time.monotonic() < self._refused_until:
            return
        bundle = Bundle(cameras=[client.bundled(own) for client, own in calls.items()])
        body = gzip.compress(bundle.model_dump_json(exclude_defaults=True).encode(), mtime=0)
        headers = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
        response = request(self._http, "POST", BUNDLE_PATH, content=body, headers=headers)
        if response.is_server_error or response.status_code == 429:
            raise passing_failure(response, f"POST {BUNDLE_PATH}")
        try:
            cameras = BundleAnswers.model_validate_json(response.content).cameras
        except ValidationError:
            self._refused_until = time.monotonic() + _TRY_AGAIN_SECONDS
            return
        for client, answers in zip(calls, cameras, strict=False):
            client.keep_answers(answers, response.headers.get("Date"))
