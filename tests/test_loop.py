"""A camera from its first upload to a live student, over HTTP, with no true labels used."""

import re
import shutil
import socket
import socketserver
import threading
import zlib
from collections import defaultdict
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import groupby
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from parkstill_cli.demo.simulation import SimulatedLot
from parkstill_core.layouts.files import read_layout
from parkstill_core.media.footage import folder_shots
from parkstill_core.media.images import encode_jpeg
from parkstill_core.text.times import format_time
from parkstill_edge.active_config import saved_config
from parkstill_edge.store import AgentStore
from tests.deploy.conftest import running_deployment
from tests.learning.scoring import shares
from tests.servers import Process, bearer, command, wait_until

JPEG_START = b"\xff\xd8\xff"
GZIP_START = rb"(?<=\r\n\r\n)\x1f\x8b"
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


def test_camera3_goes_live_through_postgresql_and_celery(data, postgres, tmp_path):
    folder, watched = data / "cnr-ext" / "camera3", tmp_path / "camera"
    watched.mkdir()
    layout, shots = read_layout(folder / "layout.json"), folder_shots(folder / "frames")
    days = [list(day) for _, day in groupby(shots, lambda shot: shot.captured_at.date())]
    first_week = sum(map(len, days[:7]))

    def show(some):
        for shot in some:
            shutil.copyfile(shot.content, tmp_path / "arriving")
            (tmp_path / "arriving").rename(watched / shot.name)

    with (
        running_deployment(tmp_path / "server", postgres) as server,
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
        assert bucket["coverage"] >= 0.85  # The rest is spaces in doubt.
        assert bucket["occupancy_rate"] > 0.5

    [file] = (tmp_path / "agent").rglob("*.sqlite")
    with closing(AgentStore(file)) as store:
        wrong, unknown = shares(saved_config(store).model, folder, layout, shots[first_week:])
    print(f"on days 8 to 23: {wrong:.2%} wrong, {unknown:.2%} unknown")
    assert wrong <= 0.02
    assert unknown <= 0.1


def test_a_camera_with_dark_nights_goes_live_on_time_and_is_never_wrong_in_the_dark(tmp_path):
    lot, watched = SimulatedLot(seed=2), tmp_path / "camera"
    watched.mkdir()
    hours = (0, 2, 4, 7, 9, 11, 13, 15, 17, 19, 22)
    times = [datetime(2025, 3, day, hour) for day in range(3, 8) for hour in hours]
    drawn = dict(zip(times, lot.frames(times), strict=True))
    later = times[3 * len(hours) + 1 :]

    def show(at):
        (tmp_path / "arriving").write_bytes(encode_jpeg(drawn[at][0]))
        (tmp_path / "arriving").rename(watched / f"{at:%Y-%m-%d_%H_%M_%S}.jpg")

    with running_deployment(tmp_path / "server", None) as server, wiretap(server.url) as tap:
        address, sent = tap
        token = server.add_camera("night", lot.layout, days=3)
        arguments = [command("parkstill-edge"), "run", "--server", address, "--camera", "night"]
        arguments += ["--source", watched, "--data-dir", tmp_path / "agent", "--poll", "0.5"]
        with Process(arguments, tmp_path / "agent.log", PARKSTILL_TOKEN=token) as agent:
            for at in times[: -len(later)]:
                show(at)
            server.wait_until_live("night")
            wait_until(lambda: "using model" in agent.log.read_text())
            sent.clear()
            for at in later:
                show(at)
            last = format_time(later[-1].replace(tzinfo=UTC))
            wait_until(lambda: server.get("lots/lot/occupancy")["updated_at"] == last)
            assert b"/frames" not in sent
        training = server.camera("night")["last_training"]

    assert len(training["days"]) == 3
    readable = {int(hour): seen["readable"] for hour, seen in training["gate"]["by_hour"].items()}
    assert {hour for hour, share in readable.items() if share < 0.5} == {2, 4}
    # What the agent sent, which is each space's changes.
    starts = (found.start() for found in re.finditer(GZIP_START, sent))
    bodies = sent + b"".join(zlib.decompressobj(wbits=31).decompress(sent[at:]) for at in starts)
    text = bodies.decode("latin-1").replace(r"\n", "\n")  # A bundle holds its CSV as a JSON string.
    rows = re.findall(r"^(\S+Z),(\w+),(\w+),1$", text, re.MULTILINE)
    shown, outcomes = {}, defaultdict(list)
    for at in later:
        stamp = format_time(at.replace(tzinfo=UTC))
        shown |= {space: status for time, space, status in rows if time == stamp}
        for space, taken in zip(lot.layout.space_ids, drawn[at][1], strict=True):
            status = shown.get(space, "unknown")
            outcome = status if status == "unknown" else (status == "occupied") == taken
            outcomes["day" if 6 < at.hour < 20 else "dark"].append(outcome)
    assert outcomes["day"].count(False) <= 0.01 * len(outcomes["day"])
    assert outcomes["day"].count("unknown") <= 0.1 * len(outcomes["day"])
    assert outcomes["dark"].count(False) == 0
    assert outcomes["dark"].count(True) >= 0.4 * len(outcomes["dark"])  # Under the lamps.
