"""Agents and students across the upgrade, in both directions."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.servers import wait_until
from tests.upgrade.footage import assert_history_shows, folder_of
from tests.upgrade.old_server import spare_port
from tests.upgrade.releases import TODAY, finish


def waiting_in(folder):
    """The kinds of item in the first release's outboxes, read from a copy: agents lock theirs."""
    kinds = Counter()
    with TemporaryDirectory() as copy, suppress(shutil.Error, sqlite3.DatabaseError):  # Mid-write.
        shutil.copytree(folder, copy, dirs_exist_ok=True)
        for file in Path(copy).glob("*.sqlite"):
            with closing(sqlite3.connect(file)) as store:
                kinds.update(kind for (kind,) in store.execute("SELECT kind FROM outbox"))
    return kinds


def test_an_old_outbox_is_delivered(first_release, on_sqlite, footage, tmp_path):
    port, stores = spare_port(), tmp_path / "agent"
    first, *queued, last = footage.later
    sent = folder_of([first], tmp_path / "sent")
    cameras = ("live", "onboarding")  # One queues reports, and the other frames.

    def agent(release, camera, source, *flags):
        return release.agent(stores, port, camera, on_sqlite.tokens[camera], source, *flags)

    with first_release.server(on_sqlite.folder, port, "--no-jobs"):
        for camera in cameras:
            finish(agent(first_release, camera, sent, "--once"))
    source = folder_of(queued, tmp_path / "queued")
    with agent(first_release, "live", source), agent(first_release, "onboarding", source):
        wait_until(lambda: waiting_in(stores) == {"frame": len(queued), "report": len(queued)})

    # With no server to ask, only the stored layout and student can judge this frame.
    with agent(TODAY, "live", folder_of([last], tmp_path / "last")) as offline:
        wait_until(lambda: "occupied" in offline.log.read_text(), 60)

    with TODAY.server(on_sqlite.folder, port, "--no-jobs") as server:
        for camera in cameras:
            finish(agent(TODAY, camera, sent, "--once"))
            assert server.camera(camera)["set_aside"] == 0
        assert_history_shows(server, "north", footage.later)
        assert server.camera("onboarding")["progress"]["frames_waiting"] == 2 + len(queued)
        for frame in queued:
            again = server.post_frame("onboarding", frame.path.read_bytes(), frame.at)
            assert again.json()["repeat"]


def test_an_old_student_answers_as_before(first_release, on_sqlite, footage, tmp_path):
    model, frames = tmp_path / "student.onnx", folder_of(footage.later, tmp_path / "frames")
    with first_release.server(on_sqlite.folder, spare_port(), "--no-jobs") as server:
        model.write_bytes(server.http.get("/v1/cameras/live/model").content)

    before = first_release.classify(frames, footage.layout_file, model)
    after = TODAY.classify(frames, footage.layout_file, model)

    pairs = list(zip(before, after, strict=True))
    # Only what it was sure of is compared, since a doubtful space may be called unknown.
    sure = [(old, new) for old, new in pairs if float(old["confidence"]) > 0.9]
    assert len(sure) > len(pairs) / 2
    for old, new in sure:
        assert (new["space_id"], new["status"]) == (old["space_id"], old["status"])
        assert abs(float(new["confidence"]) - float(old["confidence"])) < 0.01


def test_an_old_agent_onboards_and_goes_live(first_release, footage, tmp_path):
    port = spare_port()
    with TODAY.server(tmp_path / "server", port) as server:
        token = server.add_camera("gate", days=2)
        server.call("PUT", "cameras/gate/layout", json=footage.layout)

        def replay(frames, name):
            source = folder_of(frames, tmp_path / name)
            finish(first_release.agent(tmp_path / "agent", port, "gate", token, source, "--once"))

        replay(footage.onboarding, "onboarding")
        server.wait_until_live("gate")
        uploaded = server.get("cameras/gate/frames/latest")
        replay(footage.later, "later")

        assert server.get("cameras/gate/frames/latest") == uploaded
        assert_history_shows(server, "lot", footage.later)
        camera = server.camera("gate")
        assert camera["progress"]["frames_labelled"] == len(footage.onboarding)
        assert (camera["faults"], camera["set_aside"]) == ([], 0)
