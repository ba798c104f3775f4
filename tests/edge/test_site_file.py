from pathlib import Path

import pytest

from parkstill_core.errors import InputError
from parkstill_edge.settings import Settings
from parkstill_edge.site_file import MAX_BYTES, parse_site

PATH = Path("/etc/parkstill/site.toml")
SITE = """\
server = "https://parking.example.org"
interval = 10

[[camera]]
id = "north"
token = "secret-1"
source = "rtsp://admin:{password}@192.168.1.20/stream1"
source_password = "secret/@#"

[[camera]]
id = "south"
token = "secret-2"
source = "frames"
interval = 2
"""


def parse(text=SITE, **flags):
    return parse_site(text.encode(), PATH, flags)


def test_a_password_is_put_in_its_place_and_a_path_starts_from_the_file():
    north, south = parse().values()
    assert north.address == "rtsp://admin:secret%2F%40%23@192.168.1.20/stream1"
    assert south.address == "/etc/parkstill/frames"
    assert "secret" not in repr(north)


def test_a_camera_comes_before_a_flag_the_top_and_a_variable(monkeypatch):
    monkeypatch.setenv("PARKSTILL_INTERVAL", "30")
    monkeypatch.setenv("PARKSTILL_POLL", "7")
    assert [(one.interval, one.poll) for one in parse().values()] == [(10, 7), (2, 7)]
    assert [one.interval for one in parse(interval=20, poll=None).values()] == [20, 2]


def test_a_blank_password_takes_the_sites():
    site = 'source_password = "shared"\n' + SITE.replace("secret/@#", "")
    assert parse(site)["north"].address.startswith("rtsp://admin:shared@")


def test_a_camera_keeps_the_store_that_it_had_with_flags():
    flags = {"server": "https://parking.example.org", "token": "t", "source": "frames"}
    assert parse()["north"].store_path == Settings.read(camera="north", **flags).store_path


def test_home_is_expanded_in_a_file_and_in_a_flag():
    flag = Settings.read(source="~/frames", layout=Path("~/lot.json"))
    assert flag.layout == Path.home() / "lot.json"
    in_file = parse(SITE.replace('"frames"', '"~/frames"'))["south"]
    assert flag.address == in_file.address == str(Path.home() / "frames")


def test_a_file_saved_by_notepad_reads_the_same():
    assert parse("\ufeff" + SITE.replace("\n", "\r\n")) == parse()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"secret-1"', "“secret-1”", "line 6 is not valid TOML"),
        ('"secret/@#"', '"secret\\q"', "line 8 .* backslash"),
        ('"secret/@#"', "123456", "camera north: write source_password in quotes"),
        ('"secret/@#"', '""', "camera north: .* give the camera's password"),
        ('"south"', '"north"', "camera north: it is listed twice"),
        ("secret-2", "secret-1", "camera south: its token is camera north's too"),
        ('token = "secret-2"', "", "camera south: it has no token"),
        ('id = "south"', "", "camera number 2: it has no id"),
        ("interval = 2", "Interval = 2", "no setting 'Interval': is it interval"),
        ("interval = 2", "interval = -2", "camera south: interval"),
        ("interval = 2", 'server = "http://a"', "server belongs at the top"),
        ("interval = 10", 'token = "secret"', r"token belongs under a \[\[camera"),
        ("[[camera]]", "[[cameras]]", "no setting 'cameras': is it camera"),
        ('server = "https://parking.example.org"', "", "give --server"),
        (SITE, '[camera]\nid = "north"', "lists no camera"),
        (SITE, "a = " + "[" * 5000, "too deep"),
        (SITE, "#" * (MAX_BYTES + 1), "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_names_the_cause_and_no_secret(monkeypatch, old, new, cause):
    monkeypatch.setenv("PARKSTILL_TOKEN", "of-another-camera")
    with pytest.raises(InputError, match=f"^{PATH}: .*{cause}") as failure:
        parse(SITE.replace(old, new))
    assert "secret" not in str(failure.value)
