import pytest

from tests.server.conftest import ago


def files(backend):
    return [path for path in (backend.settings.data_dir / "store").rglob("*") if path.is_file()]


def waiting(api):
    return api.camera("cam")["progress"]["frames_waiting"]


@pytest.fixture
def jpeg(api, simulated):
    api.add_camera("cam")
    return simulated[1][0][1]


def test_a_frame_is_stored_once_however_it_is_sent(api, backend, jpeg):
    raw = api.post_frame("cam", jpeg, "2025-03-03T08:00:00+01:00")
    form = api.http.post(
        "/v1/cameras/cam/frames?captured_at=2025-03-03T08:00:00+01:00", files={"image": jpeg}
    )
    assert raw.json() == {"captured_at": "2025-03-03T07:00:00Z", "repeat": False}
    assert form.json() == {"captured_at": "2025-03-03T07:00:00Z", "repeat": True}
    assert [path.read_bytes() for path in files(backend)] == [jpeg]
    assert waiting(api) == 1


@pytest.mark.parametrize(
    ("spoil", "at", "cause"),
    [
        (lambda jpeg: jpeg[: len(jpeg) // 2], None, "truncated"),
        (lambda jpeg: b"", None, "empty"),
        (lambda jpeg: b'{"error": "login failed"}', None, "but JSON"),
        (lambda jpeg: jpeg, ago(days=-1), "in the future"),
        (lambda jpeg: jpeg, "noon", "as a time"),
    ],
    ids=range(5),
)
def test_a_bad_frame_names_its_cause_and_leaves_nothing(api, backend, jpeg, spoil, at, cause):
    answer = api.post_frame("cam", spoil(jpeg), at)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert (files(backend), waiting(api)) == ([], 0)


def test_a_full_backlog_asks_the_camera_to_wait(api, backend, jpeg):
    backend.settings.max_backlog = 2
    answers = [api.post_frame("cam", jpeg, f"2025-03-03T08:0{n}") for n in (1, 2, 3, 1)]
    assert [answer.status_code for answer in answers] == [202, 202, 429, 202]
    assert "Retry-After" in answers[2].headers
    assert "waiting for a layout" in answers[2].text


def test_deleting_a_camera_deletes_its_images_and_frees_its_id(api, backend, jpeg):
    api.post_frame("cam", jpeg)
    assert files(backend)
    api.call("DELETE", "cameras/cam")
    assert files(backend) == []
    api.add_camera("cam")
    assert waiting(api) == 0


def test_no_frame_is_kept_past_sixty_days(api, backend, jpeg, work, skip_ahead):
    api.post_frame("cam", jpeg, "2015-03-03T08:00")
    skip_ahead(days=59)
    work()
    assert files(backend)
    skip_ahead(days=2)
    work()
    assert (files(backend), waiting(api)) == ([], 0)
