import subprocess

from parkstill_core.media.images import decode_image, size_of
from tests.servers import command


def demo(*arguments):
    run = [command("parkstill"), "demo", *arguments]
    return subprocess.run(run, capture_output=True, text=True, timeout=900)


def test_the_demo_finds_the_spaces_of_a_folder_with_a_bad_frame_in_it(tmp_path, simulated):
    # The finder takes seconds over each frame, so these are the fewest that pass the gate.
    layout, frames = simulated[0], [simulated[1][at] for at in (0, 1, 2, 6, 7, 10, 11, 12, 13)]
    folder = tmp_path / "my frames"
    folder.mkdir()
    for at, jpeg, _ in frames:
        (folder / f"{at:%Y%m%d-%H%M%S}.JPG").write_bytes(jpeg)
    (folder / "20250304-090000.jpg").write_bytes(frames[0][1][:5000])

    result = demo("--frames", folder, "--out", tmp_path / "out")

    assert result.returncode == 0, result.stdout + result.stderr
    occupied = sum(frames[-1][2])
    for line in (
        "skipped 20250304-090000.jpg",
        ": 30 spaces found",
        "adopted as found, not checked",
        "gate passed",
        "judged on the edge, 0 uploaded",
        f"{occupied} occupied, {30 - occupied} empty, 0 unknown",
    ):
        assert line in result.stdout
    assert size_of(decode_image((tmp_path / "out" / "lot.jpg").read_bytes())) == layout.image_size


def test_the_demo_leaves_a_folder_of_other_files_alone(tmp_path):
    (tmp_path / "mine.txt").write_text("keep")
    assert "did not make" in demo("--out", tmp_path).stderr
    assert (tmp_path / "mine.txt").read_text() == "keep"
