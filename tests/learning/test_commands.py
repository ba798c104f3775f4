import csv
import json

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from parkstill_cli.commands.learning import app
from parkstill_core.errors import ParkstillError
from parkstill_core.inference.student import Student
from parkstill_core.media.images import decode_image, encode_jpeg
from parkstill_learning.footage_labels import label_footage
from parkstill_learning.paper import recipe
from parkstill_learning.weights import read_weights
from tests.learning.lots import SPACES, row_of, week, write_camera


def run(*arguments):
    return CliRunner().invoke(app, [str(part) for part in arguments], catch_exceptions=False)


def rows(text):
    return list(csv.DictReader(text.splitlines()))


@pytest.fixture
def drawn(simulated, tmp_path):
    """The arguments for a folder of simulated frames, with one bad frame among them."""
    layout, frames = simulated
    (tmp_path / "layout.json").write_text(layout.model_dump_json())
    for moment, jpeg, _ in frames[:13]:
        (tmp_path / f"{moment:%Y%m%d-%H%M}.jpg").write_bytes(jpeg)
    (tmp_path / "20250303-0900.jpg").write_bytes(frames[0][1][:900])
    return tmp_path, "--layout", tmp_path / "layout.json"


@pytest.fixture
def labelled(tmp_path):
    return write_camera(tmp_path / "lot" / "north", week(days=2, hours=range(8, 12)))


def test_classify_prints_a_row_for_each_space(drawn, simulated):
    printed = rows(run("classify", drawn[0] / "20250303-1200.jpg", *drawn[1:]).stdout)
    assert tuple(row["space_id"] for row in printed) == simulated[0].space_ids
    assert {row["status"] for row in printed} == {"occupied", "empty"}


def test_distill_uses_the_days_asked_for_and_skips_a_bad_frame(drawn):
    out, report = drawn[0] / "new" / "student.onnx", drawn[0] / "gate.json"
    result = run("distill", *drawn, "--days", 2, "--out", out, "--report", report)
    assert "skipped 20250303-0900.jpg" in result.stderr
    assert json.loads(report.read_text())["validation_days"] == ["2025-03-04"]
    assert "2025-03-03 to 2025-03-04" in Student(out.read_bytes()).card.trained_on[-1]


def test_footage_is_labelled_where_the_spaces_have_moved_to_and_not_when_blind(drawn, simulated):
    layout, frames = simulated
    picture = decode_image(frames[1][1])
    (drawn[0] / "20250303-2200.jpg").write_bytes(encode_jpeg(picture * 0))
    (drawn[0] / "20250303-2300.jpg").write_bytes(encode_jpeg(np.roll(picture, 24, axis=1)))

    def judge(_, seen):
        return np.full(len(seen.spaces), seen.spaces[0].points[0][0], np.float32)

    with label_footage(drawn[0], layout, judge, days=1) as labelled:
        assert [f.name for f in labelled if np.isnan(f.occupied).all()] == ["20250303-2200.jpg"]
        first, last = labelled[0], labelled[-1]
    assert last.occupied[0] - first.occupied[0] == pytest.approx(24, abs=2)
    assert last.layout.spaces[0].points[0][0] == pytest.approx(last.occupied[0])


def test_a_refusal_is_an_error_and_writes_no_model(drawn):
    with pytest.raises(ParkstillError, match=r"refused at the gate: .* 1 of the 2 days"):
        run("distill", *drawn, "--days", 1, "--out", drawn[0] / "student.onnx")
    assert not (drawn[0] / "student.onnx").exists()


def test_a_trained_teacher_is_known_to_have_seen_its_data(labelled, tmp_path, monkeypatch):
    monkeypatch.setenv("PARKSTILL_CACHE_DIR", str(tmp_path))
    teacher = tmp_path / "teacher.safetensors"
    run("teacher", "train", labelled, "--out", teacher, "--effort", 0.1)
    monkeypatch.setenv("PARKSTILL_TEACHER", str(teacher))
    result = run("evaluate", labelled.rename(tmp_path / "renamed"), "--json")
    assert json.loads(result.stdout)["model"] == str(teacher)
    assert json.loads(result.stdout)["overall"]["accuracy"] > 0.95
    assert "was trained on frames of" in result.stderr


def test_the_papers_teacher_has_a_member_for_each_angle_and_one_more(labelled, monkeypatch):
    monkeypatch.setattr(recipe, "_EPOCHS", 1)
    write_camera(labelled.with_name("south"), week(days=1, hours=range(4), layout=row_of(top=4)))
    out = labelled / "teacher.safetensors"
    run("teacher", "train", labelled.parent, "--recipe", "paper", "--out", out)
    assert read_weights(out).card.members == 3


def test_one_class_cannot_train(tmp_path):
    empty = write_camera(tmp_path / "empty", week(lambda _: [0] * SPACES, days=1))
    with pytest.raises(ParkstillError, match="both empty and occupied"):
        run("student", "train", empty, "--out", tmp_path / "student.safetensors")


def test_evaluate_draws_the_mistakes_and_does_not_warn_of_unseen_data(labelled, tmp_path):
    files = "--out", tmp_path / "student.safetensors", "--onnx", tmp_path / "student.onnx"
    run("student", "train", labelled, *files)
    other = write_camera(tmp_path / "south", week(days=1, hours=[20], layout=row_of(top=1)))
    truth = other / "truth.csv"
    truth.write_text(truth.read_text().replace("empty", "occupied", 1))
    result = run("evaluate", other, "--model", files[3], "--mistakes", tmp_path / "worst.png")
    assert "90.00%" in result.stdout
    assert "trained on" not in result.stderr
    with Image.open(tmp_path / "worst.png") as sheet:
        assert sheet.width < 200  # One tile.


def test_evaluate_says_when_the_days_or_the_frames_do_not_fit(labelled):
    with pytest.raises(ParkstillError, match="lot/north has no day 3: its frames are of 2"):
        run("evaluate", labelled, "--model", "student", "--from-day", 3)
    assert "shape" not in run("evaluate", labelled, "--model", "student").stderr
    for path in labelled.rglob("*.jpg"):
        path.write_bytes(encode_jpeg(decode_image(path.read_bytes())[:, :240].copy()))
    assert run("evaluate", labelled, "--model", "student").stderr.count("another shape") == 1


def test_the_experiment_gives_the_papers_tables_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "_EPOCHS", 1)
    write_camera(tmp_path / "a" / "one", week(days=15, hours=[8, 12], layout=row_of(6)))
    write_camera(tmp_path / "b" / "two", week(days=2, hours=[9, 13], layout=row_of(6, top=2)))
    out = tmp_path / "out"
    arguments = ["experiment", tmp_path / "a", tmp_path / "b", "--out", out, "--seeds", 1]
    arguments += ["--effort", 0.01, "--sweep-days", 14]
    assert "seed 0" in run(*arguments).stderr
    first = (out / "results.csv").read_text()
    assert run(*arguments).stderr == ""
    assert (out / "results.csv").read_text() == first

    tested = {(r["days"], r["tested_from_8"], r["tested_from_15"]) for r in rows(first)}
    assert tested == {("0", "96", "12"), ("3", "96", "12"), ("7", "96", "12"), ("14", "0", "12")}
    assert len(rows((out / "table3.csv").read_text())) == 9
    ceiling = [r for r in rows((out / "table4.csv").read_text()) if r["threshold"] == "true"]
    assert [(row["used"], row["wrong"]) for row in ceiling] == [("84", "0")] * 2
    assert (out / "days.png").stat().st_size > 0
    for weights in out.rglob("*.safetensors"):
        assert [record.split()[0] for record in read_weights(weights).card.trained_on] == ["b/two"]


def test_the_experiment_refuses_to_train_on_its_target(labelled):
    with pytest.raises(ParkstillError, match="both a source and a target"):
        run("experiment", labelled, labelled.parent)


def test_classify_draws_the_statuses_if_asked(drawn):
    frame, out = drawn[0] / "20250303-1200.jpg", drawn[0] / "drawn.png"
    run("classify", frame, *drawn[1:], "--annotate", out)
    change = np.asarray(Image.open(out)).astype(int) - decode_image(frame.read_bytes())
    assert 0.05 < (np.abs(change).max(axis=2) > 20).mean() < 0.5
