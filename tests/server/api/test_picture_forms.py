import pytest

from parkstill_core.media.images import decode_image, encode_jpeg
from tests.server.conftest import on_one_database, refusal
from tests.server.learning.test_uploads import files

pytestmark = on_one_database
EVENT = (
    b'<?xml version="1.0"?><EventNotificationAlert>' + b" " * 200_000 + b"</EventNotificationAlert>"
)
FRAMES = "/v1/cameras/cam/frames"


def form(*parts, kind="form-data"):
    """Each part is what follows `form-data` in its disposition, and its content."""
    body = b"".join(
        b"--edge\r\nContent-Disposition: form-data; %s\r\n\r\n%s\r\n" % part for part in parts
    )
    headers = {"Content-Type": f"multipart/{kind}; boundary=edge"}
    return {"content": body + b"--edge--\r\n", "headers": headers}


def test_the_picture_is_stored_however_a_camera_sends_it(api, backend, simulated):
    login, jpeg = ("cam", api.add_camera("cam")), simulated[1][0][1]
    detail = encode_jpeg(decode_image(jpeg)[:64, :64])
    event, picture = (b'name="e"; filename="e.xml"', EVENT), (b'name="p"; filename="p.jpg"', jpeg)
    del api.http.headers["Authorization"]
    ways = [
        ("PUT", "", {"content": jpeg}),
        ("PUT", "/", {"content": jpeg}),
        ("PUT", "/0001.jpg", {"content": jpeg}),
        ("POST", "/cam 2026.03.02.jpg", {"content": jpeg}),
        ("POST", "", form(event, picture)),
        ("PUT", "", form(picture, event)),
        ("POST", "", form((b'name="e"', EVENT), (b'name="p"', jpeg), kind="mixed")),
        ("POST", "", form(event, (b'name="plate"; filename="1.jpg"', detail), picture)),
    ]
    for method, name, sent in ways:
        url, options = FRAMES + name, sent | {"params": {"captured_at": "2025-03-03T08:00"}}
        challenge = api.http.request(method, url, **options)
        assert challenge.headers["WWW-Authenticate"].startswith("Basic")
        answer = api.http.request(method, url, auth=login, follow_redirects=False, **options)
        assert answer.status_code == 202, answer.text
    assert [path.read_bytes() for path in files(backend)] == [jpeg]
    # A file name in the address does not bring the smaller limit of other bodies.
    padded = api.http.put(f"{FRAMES}/big.jpg", content=jpeg + bytes(3 * 2**20), auth=login)
    assert padded.status_code == 202


def test_a_form_without_one_clear_picture_names_its_cause(api, backend, simulated):
    api.add_camera("cam")
    one, other = ((b'name="p"', shot[1]) for shot in simulated[1][:2])
    for sent, status, cause in [
        (form((b'name="e"', EVENT)), 422, "but HTML or XML"),
        (form(), 422, "holds no picture"),
        (form(one, other), 422, "several pictures of one size"),
        (form(*[(b'name="f"', b"1")] * 51), 413, "over 50 parts"),
        (form(one) | {"content": form(one)["content"][:-500]}, 422, "cut short"),
        (form(one) | {"headers": {"Content-Type": "multipart/form-data"}}, 422, "no boundary"),
    ]:
        got, detail = refusal(api.http.post(FRAMES, **sent))
        assert (got, cause in detail) == (status, True), detail
    assert files(backend) == []


@pytest.mark.parametrize("name", ["", "/1.jpg"])
def test_another_cameras_token_stores_nothing(api, simulated, name):
    api.add_camera("cam")
    login = ("cam", api.add_camera("other"))
    del api.http.headers["Authorization"]
    assert api.http.put(FRAMES + name, content=simulated[1][0][1], auth=login).status_code == 403
