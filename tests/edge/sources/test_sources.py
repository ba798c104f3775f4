import base64
import hashlib
import os
import shutil
import threading
from contextlib import closing
from urllib.request import parse_http_list, parse_keqv_list

import numpy as np
import pytest

from parkstill_core.errors import InputError
from parkstill_core.media.images import encode_jpeg
from parkstill_edge.settings import Settings
from parkstill_edge.sources.capture import Outage, SourceError
from parkstill_edge.sources.opening import check_address, open_camera, public_name
from parkstill_edge.sources.recorded import watch_folder
from parkstill_edge.sources.snapshot import SnapshotCamera
from parkstill_edge.store import AgentStore
from tests.core.scenes import lot_jpeg
from tests.edge.stand_ins import serving

PICTURE = lot_jpeg()


def grab(respond, login="", timeout=30):
    with serving(respond) as url:
        address = url.replace("//", f"//{login}") + "/snap?channel=1"
        with closing(SnapshotCamera(address, timeout, verify=True)) as camera:
            return camera.grab()


def basic_camera(request):
    if request.headers["Authorization"] == "Basic " + base64.b64encode(b"admin:p@ss").decode():
        return 200, {}, PICTURE
    return 401, {"WWW-Authenticate": 'Basic realm="camera"'}, b""


def digest_camera(request):
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    scheme, _, rest = request.headers.get("Authorization", "").partition(" ")
    if scheme == "Basic":
        return 400, {}, b"the password came in clear"
    if scheme == "Digest":
        sent = parse_keqv_list(parse_http_list(rest))
        secret, call = md5("admin", "camera", "p@ss"), md5("GET", request.path)
        if sent["response"] == md5(secret, "n1", sent["nc"], sent["cnonce"], "auth", call):
            return 200, {}, PICTURE
    return 401, {"WWW-Authenticate": 'Digest realm="camera", nonce="n1", qop="auth"'}, b""


@pytest.mark.parametrize("respond", [basic_camera, digest_camera])
def test_a_snapshot_logs_in_as_the_camera_asks(respond):
    assert grab(respond, "admin:p%40ss@") == PICTURE
    for login in ("admin:wrong@", ""):
        with pytest.raises(SourceError, match="401: check the user and password"):
            grab(respond, login)


@pytest.mark.parametrize(
    "offer", ['Basic realm="a, digest b", {}', '{}, Basic realm="other"', "Negotiate, {}"]
)
def test_digest_is_found_beside_other_schemes_and_after_a_redirect(offer):
    def respond(request):
        status, headers, body = digest_camera(request)
        if status == 200 and request.path != "/moved":
            return 302, {"Location": "/moved"}, b""
        return status, {name: offer.format(value) for name, value in headers.items()}, body

    assert grab(respond, "admin:p%40ss@") == PICTURE


@pytest.mark.parametrize("respond", [basic_camera, digest_camera])
def test_a_redirect_takes_no_login_to_another_server(respond):
    logins = []

    def elsewhere(request):
        logins.append(request.headers["Authorization"])
        return respond(request)

    def camera(request):
        answer = respond(request)
        return (302, {"Location": other}, b"") if answer[0] == 200 else answer

    with serving(elsewhere) as other, pytest.raises(SourceError, match="redirects to http://127"):
        grab(camera, "admin:p%40ss@")
    assert logins == [None]


def test_an_mjpeg_address_gives_its_first_picture():
    part = b"--frame\r\nContent-Type: image/jpeg\r\n\r\n" + PICTURE + b"\r\n"
    headers = {"Content-Type": "multipart/x-mixed-replace; boundary=--frame"}
    assert grab(lambda _: (200, headers, part * 3)) == PICTURE + b"\r\n"


def test_a_camera_that_hangs_is_given_up_on():
    release = threading.Event()
    with pytest.raises(SourceError, match="silent for"):
        grab(lambda _: release.wait(30) and None, timeout=0.2)
    release.set()


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://admin:secret@cam.local:554/live", "rtsp://cam.local:554"),
        ("rtsp://admin:se@cret@[::1]/live", "rtsp://[::1]"),
        ("rtsp://cam/user=admin&password=secret&channel=1", "rtsp://cam"),
        ("http://cam/snap?password=secret", "http://cam"),
        ("http://cam/snap?password=se@cret", "http://..."),
        ("http://admin:12#secret@cam/snap", "http://..."),
        ("admin:secret@cam/live", "the source"),
        ("/srv/frames", "/srv/frames"),
    ],
)
def test_no_password_is_shown(address, shown):
    assert public_name(address) == shown


@pytest.mark.parametrize(("address", "cause"), [("ftp://cam", "not ftp"), ("nowhere", "not exist")])
def test_a_source_that_can_never_work_is_refused(address, cause):
    with pytest.raises(InputError, match=cause):
        check_address(address)


def test_an_unplugged_usb_camera_is_named(local_files):
    settings = Settings.read(source="/dev/video-unplugged", **local_files)
    with pytest.raises(SourceError, match="No such file"):
        open_camera(settings, 1)


@pytest.fixture
def take(folder, local_files, tmp_path):
    def take(**changes):
        settings = Settings.read(source=str(folder), once=True, **local_files, **changes)
        with closing(AgentStore(tmp_path / "store")) as store:
            return list(watch_folder(folder, settings, store, threading.Event()))

    return take


def names(captures):
    return [capture.shot.name[11:16] for capture in captures]


def test_a_folder_can_be_thinned_or_read_newest_only(take, drop):
    for step in range(4):
        drop(step)
    assert names(take(interval=3600)) == ["00_00", "01_00"]
    drop(5), drop(6)
    assert names(take(replay=False)) == ["03_00"]
    assert not take()


def test_a_half_written_file_is_read_once_it_is_whole(take, drop):
    path = drop(0, image=PICTURE[:2000])
    assert not take()
    path.write_bytes(PICTURE)
    assert names(take()) == ["00_00"]


def test_files_that_share_a_time_get_times_of_their_own(take, folder):
    picture = encode_jpeg(np.zeros((16, 16, 3), np.uint8))
    for name in range(1003):
        (folder / f"{name}.jpg").write_bytes(picture)
        os.utime(folder / f"{name}.jpg", (1.7e9, 1.7e9))
    assert len({capture.shot.captured_at for capture in take()}) == 1003


def test_old_names_settle_the_date_of_a_new_file(take, folder):
    for day in ("14", "01"):
        (folder / f"{day}-03-2020_08-30-00.jpg").write_bytes(PICTURE)
        assert [f"{one.shot.captured_at:%m-%d}" for one in take()] == [f"03-{day}"]


def test_what_is_uploaded_is_what_was_judged_even_if_the_file_has_gone(take, drop):
    path = drop(0, image=PICTURE)
    (capture,) = take()
    path.unlink()
    assert capture.shot.data() == PICTURE


def test_a_folder_of_rubbish_is_an_outage(take, drop):
    for step in range(3):
        drop(step, image=b"<html>")
    assert [type(event) for event in take()] == [Outage]


def test_a_mount_that_was_down_is_not_replayed(take, drop, folder, tmp_path):
    drop(0)
    take()
    folder.rename(tmp_path / "away")
    folder.mkdir()
    with pytest.raises(InputError, match="holds no JPEG"):
        take()
    shutil.copytree(tmp_path / "away", folder, dirs_exist_ok=True)
    assert not take()
