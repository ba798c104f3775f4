"""A real camera from its first upload to a live student, over HTTP, with no true labels used."""

import csv
import shutil
import socket
import socketserver
import threading
from contextlib import closing, contextmanager, suppress
from datetime import UTC
from itertools import groupby
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import pytest

from parkstill_core.inference.student import Student
from parkstill_core.layouts.files import read_layout
from parkstill_core.media.footage import folder_shots
from parkstill_core.text.times import format_time
from parkstill_core.wire.status import statuses_of
from parkstill_edge.active_config import saved_config
from parkstill_edge.store import AgentStore
from tests.deploy.conftest import running_deployment
from tests.servers import Process, bearer, command, wait_until

JPEG_START = b"\xff\xd8\xff"
ROME = ZoneInfo("Europe/Rome")


@contextmanager
def wiretap(url):
    """A relay to the server. Gives its address, and every byte sent to the server through it."""
    sent = bytearray()

    def pump(source, sink, record):
        with suppress(OSError):
            while chunk := source.recv(65536):
                record.extend(chunk)
                sink.sendall(chunk)
            sink.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as upstream:
                back = threading.Thread(target=pump, args=(upstream, self.request, bytearray()))
                back.start()
                pump(self.request, upstream, sent)
                back.join()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{relay.server_address[1]}", sent
        finally:
            relay.shutdown()


def accuracy(model, folder, layout, shots):
    with (folder / "truth.csv").open() as file:
        truth = {(row["frame"], row["space_id"]): row["status"] for row in csv.DictReader(file)}
    student = Student(model)
    right = [
        truth[shot.name, space_id] == status
        for shot in shots
        for space_id, status in zip(
            layout.space_ids, statuses_of(student.judge(shot.pixels(), layout)), strict=True
        )
        if (shot.name, space_id) in truth
    ]
    assert len(right) > 6000
    return sum(right) / len(right)


@pytest.mark.parametrize(
    ("untrained", "celery"),
    [(False, False), (True, True)],
    ids=["base student, embedded", "untrained student, Celery"],
)
def test_camera3_goes_live(request, data, tmp_path, untrained, celery):
    folder, watched = data / "cnr-ext" / "camera3", tmp_path / "camera"
    watched.mkdir()
    layout, shots = read_layout(folder / "layout.json"), folder_shots(folder / "frames")
    days = [list(day) for _, day in groupby(shots, lambda shot: shot.captured_at.date())]
    first_week = sum(map(len, days[:7]))

    def show(some):
        for shot in some:
            shutil.copyfile(shot.content, tmp_path / "arriving")
            (tmp_path / "arriving").rename(watched / shot.name)

    postgres = request.getfixturevalue("postgres") if celery else None
    with (
        running_deployment(tmp_path / "server", postgres, untrained_student=untrained) as server,
        wiretap(server.url) as (address, sent),
    ):
        token = server.add_camera("camera3", layout, timezone=ROME.key)
        planner = bearer(server.call("POST", "readers", json={"id": "planner"})["token"])
        arguments = [command("parkstill-edge"), "run", "--server", address, "--camera", "camera3"]
        arguments += ["--source", watched, "--data-dir", tmp_path / "agent", "--poll", "0.5"]
        with Process(arguments, tmp_path / "agent.log", PARKSTILL_TOKEN=token) as agent:
            show(shots[: first_week + 1])
            server.wait_until_live("camera3")
            wait_until(lambda: "using model" in agent.log.read_text())
            assert sent.count(JPEG_START) >= first_week
            sent.clear()

            show(shots[first_week + 1 :])
            last = format_time(shots[-1].captured_at.replace(tzinfo=ROME).astimezone(UTC))
            wait_until(lambda: server.get("lots/lot/occupancy")["updated_at"] == last)
            assert b"/statuses" in sent
            assert b"/frames" not in sent
            assert len(sent) < sum(len(shot.data()) for shot in shots[first_week:]) / 100

        assert len(server.camera("camera3")["last_training"]["days"]) == 7
        hour = {"start": "2016-02-12T11:00", "end": "2016-02-12T12:00"}
        [bucket] = server.call("GET", "lots/lot/history", params=hour, headers=planner)["buckets"]
        assert bucket["coverage"] == 1
        assert bucket["occupancy_rate"] > 0.5

    [file] = (tmp_path / "agent").rglob("*.sqlite")
    with closing(AgentStore(file)) as store:
        score = accuracy(saved_config(store).model, folder, layout, shots[first_week:])
    print(f"accuracy on days 8 to 23: {score:.4f}")
    assert score >= (0.85 if untrained else 0.95)
