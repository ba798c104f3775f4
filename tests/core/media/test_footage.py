import os
from datetime import datetime

import pytest
from PIL import ExifTags, Image

from parkstill_core.errors import InputError
from parkstill_core.media.footage import describe_times, read_footage
from parkstill_core.text.times import parse_time, time_in_name
from tests.core.scenes import draw_lot, write_video


@pytest.mark.parametrize(
    ("name", "moment"),
    [
        ("2012-09-28_10_01_08", "2012-09-28T10:01:08"),
        ("2015-11-12_0947", "2015-11-12T09:47"),
        ("cam_01_20260301083000123_TIMING", "2026-03-01T08:30:00.123"),
        ("20260301T083000Z", "2026-03-01T08:30Z"),
        ("snap-1772353800", "2026-03-01T08:30Z"),
        ("cam1_14-03-2026_08-12-00_0015", "2026-03-14T08:12:00.001"),
        ("03.14.2026 8.30.00 PM", "2026-03-14T20:30"),
        ("14032026083000", "2026-03-14T08:30"),
        ("gate_01-Mar-2026_08-30-00", "2026-03-01T08:30"),
        ("2026-3-1 8.30.00", "2026-03-01T08:30"),
        ("cam_01_02_2026_03_01_08_30_00", "2026-03-01T08:30"),
        ("market_01_2026_0830", None),
        ("20269999_0000", None),
        ("IMG_0042", None),
    ],
)
def test_the_time_in_a_name(name, moment):
    assert time_in_name(name) == (moment and datetime.fromisoformat(moment))


def test_a_plus_lost_in_a_query_string_is_put_back():
    assert parse_time("2026-03-01T09:30:00 01:00") == parse_time("2026-03-01T08:30:00Z")


@pytest.mark.parametrize("text", ["", "yesterday", "0001-01-01", "2026-13-01T00:00"])
def test_a_bad_time_is_refused(text):
    with pytest.raises(InputError, match="time"):
        parse_time(text)


def test_a_folder_is_read_in_order_of_capture(tmp_path):
    wanted = ["b/z-2026-03-01_0800.JPG", "a-2026-03-01_0900.png"]
    for name in [*wanted, ".cache/2026-01-01_0000.jpg", "._a.jpg", "notes.txt", "x.jpg/y.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [shot.content for shot in read_footage(tmp_path)] == [tmp_path / n for n in wanted]


@pytest.mark.parametrize(
    ("name", "taken", "offset", "moment", "said"),
    [
        ("P18072806000510.jpg", "2018:07:28 06:00:05", "", "2018-07-28T06:00:05", "EXIF"),
        ("a.png", "2018:07:28 06:00:05", "+02:00", "2018-07-28T04:00:05Z", "EXIF"),
        ("a.webp", "2018-07-28 06:00:05", "   :  ", "2018-07-28T06:00:05", "EXIF"),
        ("a.jpg", "0000:00:00 00:00:00", "", "2030-03-17T17:46:40Z", "were written"),
        ("a.jpg", "1970:01:01 00:04:10", "", "2030-03-17T17:46:40Z", "were written"),
        ("2026-03-01_0830.jpg", "2018:07:28 06:00:05", "", "2026-03-01T08:30", ""),
    ],
)
def test_a_name_comes_before_exif_and_exif_before_the_files_time(
    tmp_path, name, taken, offset, moment, said
):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {
        ExifTags.Base.DateTimeOriginal: taken,
        ExifTags.Base.OffsetTimeOriginal: offset,
    }
    Image.new("RGB", (16, 16)).save(tmp_path / name, exif=exif)
    os.utime(tmp_path / name, (1.9e9, 1.9e9))
    (shot,) = read_footage(tmp_path)
    assert shot.captured_at == datetime.fromisoformat(moment)
    assert said in describe_times([shot]) if said else not describe_times([shot])


def touch(folder, *names):
    for name in names:
        (folder / f"{name}.jpg").touch()
        os.utime(folder / f"{name}.jpg", (1.9e9, 1.9e9))  # As if copied years later.


@pytest.mark.parametrize(
    "names",
    [
        ("01-03-2026_08-30-00", "14-03-2026_08-30-00", "2026-03-20_08-30-00"),
        ("03-01-2026_08-30-00", "03-14-2026_08-30-00", "03-20-2026_08-30-00"),
        ("03-01-26_08-30-00", "03-14-26_08-30-00", "03-20-26_08-30-00"),
        ("01_03_2026_08_12_00_0001", "14_03_2026_08_30_00_0002", "20_03_2026_15_30_00_0003"),
    ],
)
def test_a_folders_names_settle_the_order_of_day_and_month(tmp_path, names):
    touch(tmp_path, *names)
    days = [f"{shot.captured_at:%Y-%m-%d}" for shot in read_footage(tmp_path)]
    assert days == ["2026-03-01", "2026-03-14", "2026-03-20"]


def test_numbered_frames_are_in_order_however_they_were_copied(tmp_path):
    for written, number in enumerate([10, 100, 9]):
        (tmp_path / f"frame{number}.jpg").touch()
        os.utime(tmp_path / f"frame{number}.jpg", (written, written))
    names = [shot.name for shot in read_footage(tmp_path, need_times=False)]
    assert names == ["frame9.jpg", "frame10.jpg", "frame100.jpg"]


def test_a_date_that_nothing_settles_is_refused_where_times_matter(tmp_path):
    touch(tmp_path, "01-03-2026_08-30-00")
    with pytest.raises(InputError, match="could be 2026-01-03 or 2026-03-01"):
        read_footage(tmp_path)
    (shot,) = read_footage(tmp_path, need_times=False)
    os.utime(shot.content, (datetime(2026, 3, 1, 17).timestamp(),) * 2)
    assert next(read_footage(tmp_path)).captured_at == datetime(2026, 3, 1, 8, 30)


@pytest.mark.parametrize("suffix", ["mp4", "h264"])
def test_a_video_is_timed_from_its_name_and_can_be_thinned(tmp_path, suffix):
    frames = [draw_lot({index}) for index in range(11)]
    video = write_video(tmp_path / f"2026-03-01_080000.{suffix}", frames)
    assert len(list(read_footage(video))) == 11
    shots = list(read_footage(video, video_interval=1))
    assert [(shot.name.partition("#")[2], shot.captured_at.second) for shot in shots] == [
        ("0", 0),
        ("5", 1),
        ("10", 2),
    ]
    assert abs(shots[1].pixels().astype(int) - frames[5]).mean() < 4


def test_a_clip_starts_at_the_time_in_its_name_whatever_its_own_count(tmp_path):
    clip = write_video(tmp_path / "2026-03-01_080000.ts", [draw_lot()] * 3, first=50_000)
    assert next(read_footage(clip)).captured_at == datetime(2026, 3, 1, 8)


def test_a_video_with_no_time_in_its_name_ends_when_it_was_written(tmp_path):
    video = write_video(tmp_path / "lot.mp4", [draw_lot()] * 10, rate=1)
    *_, last = read_footage(video)
    assert video.stat().st_mtime - last.captured_at.timestamp() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("name", "cause"), [("gone", "not exist"), ("empty", "no JPEG"), ("x.mp4", "not a readable")]
)
def test_footage_that_is_none(tmp_path, name, cause):
    (tmp_path / "empty").mkdir()
    (tmp_path / "x.mp4").write_text("not a video")
    with pytest.raises(InputError, match=cause):
        list(read_footage(tmp_path / name))
