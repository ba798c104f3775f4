"""Has the first release fill a server's folder, and records what it then answers."""

import hashlib
import socket
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.servers import wait_until

# Each camera's lot, and the state that the API gives for it.
CAMERAS = {
    "live": ("north", "live"),
    "retraining": ("south", "training"),
    "reopened": ("south", "onboarding"),
    "onboarding": ("east", "onboarding"),
    "bare": ("east", "needs_layout"),
}
_TRAINED = ("live", "retraining", "reopened")
_LOTS = ("north", "south", "east")


@dataclass(frozen=True)
class OldServer:
    folder: Path
    settings: dict[str, str]
    tokens: dict[str, str]
    """The cameras' tokens, and the keys `planner` and `revoked`."""
    answers: dict[str, object]
    """What the first release last answered, by path."""


def spare_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def write_old_server(first_release, footage, folder, **settings):
    # Jobs run only for a while, beside it, so that the folder is left with work waiting.
    with first_release.server(folder, spare_port(), "--no-jobs", **settings) as server:
        tokens = _add_sites(server, footage.layout)
        _send_frames_and_reports(server, footage)
        with first_release.server(folder, spare_port(), **settings):
            for camera in _TRAINED:
                server.wait_until_live(camera)
            wait_until(lambda: not server.camera("onboarding")["progress"]["frames_waiting"])
        _leave_work_waiting(server, footage)
        assert {c["id"]: (c["lot"], c["state"]) for c in server.get("cameras")} == CAMERAS
        answers = {path: answer_of(server, path) for path in _paths(server, footage)}
    return OldServer(folder, settings, tokens, answers)


def answer_of(server, path):
    """JSON as it is, a CSV as its columns by position, and a picture or a model as its digest."""
    answer = server.http.get(f"/v1/{path}")
    assert answer.is_success, (path, answer.text)
    if path.endswith("format=csv"):
        return dict(enumerate(answer.text.splitlines()[0].split(",")))
    is_json = answer.headers["content-type"].startswith("application/json")
    return answer.json() if is_json else hashlib.sha256(answer.content).hexdigest()


def _add_sites(server, layout):
    for lot in _LOTS:
        details = {"name": f"Piazza {lot} è", "timezone": "Europe/Rome"}
        server.call("PUT", f"lots/{lot}", json=details | {"latitude": 43.7, "longitude": 10.4})
    server.call("PUT", "lots/north/published", json={"published": True})

    tokens = {}
    for camera, (lot, _) in (CAMERAS | {"deleted": ("east", None)}).items():
        added = server.call("POST", "cameras", json={"id": camera, "lot": lot, "days": 2})
        tokens[camera] = added["token"]
        if camera != "bare":
            for spaces in (layout["spaces"][:-1], layout["spaces"]):  # Two versions.
                server.call("PUT", f"cameras/{camera}/layout", json=layout | {"spaces": spaces})
    for reader in ("planner", "revoked"):
        tokens[reader] = server.call("POST", "readers", json={"id": reader})["token"]
    server.call("DELETE", "readers/revoked")

    server.call("POST", "lots/south/shared", json={"spaces": ["retraining:A1", "reopened:A2"]})
    server.call("PATCH", "lots/north/spaces", json={"spaces": ["live:A1"], "kind": "charging"})
    closure = {"spaces": ["retraining:B1"], "start": "2020-01-01", "reason": "Resurfacing"}
    server.call("POST", "lots/south/closures", json=closure)
    return tokens


def _send_frames_and_reports(server, footage):
    sent = dict.fromkeys(_TRAINED, footage.onboarding) | {"onboarding": footage.onboarding[:2]}
    for camera, frames in sent.items():
        for frame in frames:
            server.post_frame(camera, frame.path.read_bytes(), frame.at).raise_for_status()
    for camera in ("live", "deleted"):
        for frame in footage.onboarding:
            at = frame.at - timedelta(days=20)
            server.post_report(camera, at, frame.truth).raise_for_status()
    server.call("DELETE", "cameras/deleted")
    health = {"faults": [{"code": "drift", "detail": "doubt has doubled"}], "dropped": 3}
    server.call("PUT", "cameras/retraining/health", json=health)


def _leave_work_waiting(server, footage):
    label = server.get("cameras/retraining/labels/least-certain")[0]
    correction = {"space_id": label["space_id"], "status": "empty"}
    frame_path = f"cameras/retraining/frames/{label['frame']['id']}"
    server.call("PUT", f"{frame_path}/correction", json=correction)
    server.call("POST", "cameras/retraining/retrain")
    server.call("POST", "cameras/reopened/reopen")
    frame = footage.onboarding[2]
    for camera in ("onboarding", "bare"):
        server.post_frame(camera, frame.path.read_bytes(), frame.at).raise_for_status()
    server.post_report("retraining", datetime.now(UTC), frame.truth).raise_for_status()


def _paths(server, footage):
    yield from ("lots", "cameras", "readers", "alerts")
    described = server.http.get("/openapi.json").json()["paths"]
    for path, calls in described.items():
        if "format" in [each["name"] for each in calls.get("get", {}).get("parameters", [])]:
            query = "latitude=43.7&longitude=10.4&" * path.endswith("near")
            filled = path.removeprefix("/v1/").format(lot_id="north", camera_id="live")
            yield f"{filled}?{query}format=csv"
    first, last = footage.onboarding[0].at, footage.later[0].at
    span = f"start={first - timedelta(days=21):%F}&end={last:%F}"
    for lot in _LOTS:
        for part in ("occupancy", "spaces", "kinds", "closures", "shared"):
            yield f"lots/{lot}/{part}"
        yield f"lots/{lot}/history?step=1h&{span}"
        yield f"lots/{lot}/sessions?{span}"
    for camera in CAMERAS:
        parts = ["", "/assignment", "/releases", "/frames/latest"]
        if camera != "bare":
            parts += ["/layout", "/labels/latest", "/labels/least-certain"]
        if camera in _TRAINED:
            parts += ["/model"]
        yield from (f"cameras/{camera}{part}" for part in parts)
        for frame_id in range(1, server.get(f"cameras/{camera}/frames/latest")["id"] + 1):
            path = f"cameras/{camera}/frames/{frame_id}/image"
            if server.http.get(f"/v1/{path}").is_success:  # The cameras share one sequence.
                yield path
