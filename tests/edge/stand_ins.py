"""Loopback stand-ins for what a real server or camera will not do on demand."""

import gzip
import hashlib
import json
import threading
import time
from contextlib import contextmanager, suppress
from datetime import UTC
from email.utils import formatdate
from http.client import HTTPMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

from parkstill_core.text.times import parse_time
from parkstill_core.wire.crops import CropSheet
from parkstill_core.wire.protocol import layout_digest
from parkstill_core.wire.status_csv import read_reports
from tests.core.scenes import LAYOUT, red_car_student

TOKEN = "token-of-the-camera"


@contextmanager
def serving(respond):
    """`respond(request)` gives (status, headers, body), or None to drop the connection."""

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if answer := respond(self):
                status, headers, body = answer
                with suppress(ConnectionError):
                    self.send_response_only(status)
                    for name, value in ({"Content-Length": len(body)} | headers).items():
                        self.send_header(name, value)
                    self.end_headers()
                    self.wfile.write(body)

        do_GET = do_POST = do_PUT = handle_any

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class StandInServer:
    """Speaks the protocol for a live camera. `interfere(name, request)` may answer first."""

    def __init__(self, token=TOKEN):
        self.url, self.token = None, token
        self.state = "live"
        self.layout, self.layout_version = LAYOUT, 1
        self.release(red_car_student())
        self.clock_ahead = 0
        self.camera_key, self.closures = "first", []
        self.crops, self.sheets, self.withheld_model = None, [], None
        self.privacy, self.pictures = {}, []
        self.down = False
        self.interfere = lambda name, request: None
        self.calls, self.frames, self.reports = [], [], []
        self.health = {"faults": []}

    def release(self, model, sha256=None):
        self.model, self.sha256 = model, sha256 or hashlib.sha256(model).hexdigest()

    @property
    def faults(self):
        return {fault["code"]: fault["detail"] for fault in self.health["faults"]}

    def history(self):
        """Each report, with the spaces left out filled in from those before it."""
        known, whole = {}, []
        for report in list(self.reports):
            known = known | report.statuses
            whole.append(known)
        return whole

    def statuses(self):
        return (self.history() or [None])[-1]

    def __call__(self, request):
        name = urlsplit(request.path).path.rpartition("/")[2]
        if name == "bundle" and not self.down:
            return self.interfere(name, request) or unbundle(request, self)
        self.calls.append(name)
        if self.down:
            return None
        status, headers, body = self.interfere(name, request) or self.answer(name, request)
        date = formatdate(time.time() + self.clock_ahead, usegmt=True)
        own_time = round(1000 * (time.time() + self.clock_ahead))
        return status, {"Date": date, "Parkstill-Time": own_time} | headers, body

    def answer(self, name, request):
        if name == "bundle":
            return unbundle(request, self)
        if request.headers["Authorization"] != f"Bearer {self.token}":
            return refusal(401, "the token is not valid")
        match name:
            case "assignment":
                return _json(
                    state=self.state,
                    privacy=self.privacy,
                    timezone="Europe/Rome",
                    layout_version=self.layout_version,
                    model_sha256=self.sha256,
                    camera_key=self.camera_key,
                    crops=self.crops,
                    withheld_model=self.withheld_model,
                    layout_digest=layout_digest(self.layout.model_dump_json()),
                )
            case "closures":
                return _json(closures=self.closures)
            case "layout":
                return _json(**self.layout.model_dump(), version=self.layout_version)
            case "view":
                return refusal(404, "Not Found")
            case "model":
                return 200, {}, self.model
            case "frames":
                (moment,) = parse_qs(urlsplit(request.path).query)["captured_at"]
                self.frames.append((parse_time(moment), request.body))
                return 202, {}, b"{}"
            case "picture":
                self.pictures.append(request.body)
                return 204, {}, b""
            case "statuses":
                self.reports += reports_in(request)
                return 200, {}, b"{}"
            case "crops":
                self.sheets.append(CropSheet.model_validate_json(request.body))
                return 202, {}, b"{}"
            case "health":
                self.health = json.loads(request.body)
                return 204, {}, b""


class StandInSite(dict):
    """A stand-in server for each camera by its id. `requests` names those that really came."""

    def __init__(self):
        self.url, self.requests = None, []
        self.interfere = lambda name, request: None

    def __missing__(self, name):
        return self.setdefault(name, StandInServer(f"token-of-{name}"))

    def __call__(self, request):
        name = urlsplit(request.path).path.rpartition("/")[2]
        self.requests.append(name)
        if name == "bundle":
            return self.interfere(name, request) or unbundle(request, self._pass_on)
        return self._pass_on(request)

    def _pass_on(self, request):
        return self[request.path.split("/")[3]](request)


def unbundle(request, respond):
    cameras, date = [], {}
    for camera in json.loads(gzip.decompress(request.body))["cameras"]:
        cameras.append({})
        for call in camera["calls"]:
            path = f"/v1/cameras/{camera['id']}/{call['name']}"
            body, sent = call.get("body", "").encode(), HTTPMessage()
            sent["Authorization"] = f"Bearer {camera['token']}"
            for name, value in call.get("headers", {}).items():
                sent[name] = value
            if not (answer := respond(SimpleNamespace(path=path, headers=sent, body=body))):
                return None
            status, headers, body = answer
            date["Date"] = headers.pop("Date")
            headers = {name: str(value) for name, value in headers.items()}
            answer = {"status": status, "headers": headers, "body": body.decode()}
            cameras[-1][call["name"]] = answer
    return 200, date, json.dumps({"cameras": cameras}).encode()


def reports_in(request):
    packed = request.headers["Content-Encoding"] == "gzip"
    return read_reports(gzip.decompress(request.body) if packed else request.body, UTC)


def refusal(status, detail, headers=None):
    mark = {"Parkstill-Refused": "for-good"} if status == 422 else {}
    return status, mark | (headers or {}), json.dumps({"detail": detail}).encode()


def _json(**fields):
    return 200, {"Content-Type": "application/json"}, json.dumps(fields).encode()


class StandInCamera:
    """Answers each request with `picture(n)`, where n counts them."""

    def __init__(self, picture):
        self.url = None
        self.picture = picture
        self.requests = 0

    def __call__(self, request):
        self.requests += 1
        return 200, {"Content-Type": "image/jpeg"}, self.picture(self.requests)
