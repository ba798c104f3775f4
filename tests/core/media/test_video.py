import numpy as np
import pytest

from parkstill_core.media.footage import read_footage
from tests.core.scenes import draw_lot, write_video
from tests.core.videos import grainy_video, with_losses


def damage_in(video):
    return "".join("x" if shot.is_damaged else "." for shot in read_footage(video))


@pytest.mark.parametrize(
    ("codec", "settings"),
    [("h264", "bframes=0"), ("hevc", "bframes=0:wpp=0"), ("hevc", "bframes=0:slices=2")],
)
def test_damage_lasts_until_the_next_keyframe(tmp_path, codec, settings):
    video = grainy_video(tmp_path / "whole.mp4", codec, settings=settings)
    assert damage_in(video) == "............"
    for share in (0.1, 0.6):
        assert damage_in(with_losses(video, tmp_path / "a.mp4", {4}, share)) == "....xxxx...."
        assert damage_in(with_losses(video, tmp_path / "a.mp4", {6}, share)) == "......xx...."


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_a_frame_built_on_a_later_damaged_one_is_damaged(tmp_path, codec):
    video = grainy_video(tmp_path / "whole.mp4", codec, settings="bframes=2:b-adapt=0")
    assert damage_in(video) == "............"
    found = damage_in(with_losses(video, tmp_path / "a.mp4", {5}))
    assert (found[:2], found[5:]) == ("..", "xxx....")


@pytest.mark.parametrize("suffix", ["mp4", "ts"])
def test_flat_and_still_h265_is_whole(tmp_path, suffix):
    lot = draw_lot({1})
    lot[200:] = 0
    frames = [lot] * 4 + [np.zeros_like(lot)] * 3 + [np.full_like(lot, (0, 255, 0))] * 3
    options = {"x265-params": "log-level=none:keyint=3"}
    assert (
        damage_in(write_video(tmp_path / f"a.{suffix}", frames, 5, "hevc", **options)) == "." * 10
    )


@pytest.mark.parametrize(
    ("name", "whole", "damaged"), [("lost264", 0, 100), ("lost265", 0, 40), ("mix265", 80, 370)]
)
def test_real_losses(data, name, whole, damaged):
    video = data / "field" / "damaged-streams" / f"{name}.mp4"
    assert damage_in(video) == "." * whole + "x" * damaged
