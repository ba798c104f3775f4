"""A real RTSP stream on loopback: MediaMTX, fed a video file at its own pace."""

import json
import socket
import threading
import time
from contextlib import contextmanager, suppress

import av

from tests.servers import Process, free_port, wait_until
from tests.services import program

PASSWORD = "hunter2"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def rtsp_server(folder):
    """Gives the address to play to and to read from, with its password."""
    port = free_port()
    actions = [{"action": "publish"}, {"action": "read"}]
    config = {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "readTimeout": "120s",
        "authInternalUsers": [{"user": "admin", "pass": PASSWORD, "permissions": actions}],
        "paths": {"all_others": {}},
    } | dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False)
    (folder / "mediamtx.yml").write_text(json.dumps(config))
    with Process([program("mediamtx"), folder / "mediamtx.yml"], folder / "mediamtx.log"):
        wait_until(lambda: is_listening(port))
        yield f"rtsp://admin:{PASSWORD}@127.0.0.1:{port}/lot"


class Player:
    """Plays a file over and over. While `paused` it keeps the connection and sends nothing."""

    def __init__(self, video, address):
        self.sent = 0
        self.paused = False
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._play, args=[video, address])

    def __enter__(self):
        self._thread.start()
        wait_until(lambda: self.sent or not self._thread.is_alive())
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()

    def _play(self, video, address):
        with (
            av.open(video) as source,
            av.open(address, "w", "rtsp", {"rtsp_transport": "tcp"}) as out,
            suppress(ConnectionError),
        ):
            stream = source.streams.video[0]
            sink = out.add_stream_from_template(stream)
            packets = [(bytes(p), p.is_keyframe) for p in source.demux(stream) if p.size]
            due = time.monotonic()
            while not self._stop.wait(due - time.monotonic()):
                due = max(due + 1 / stream.average_rate, time.monotonic())
                if not self.paused:
                    data, is_keyframe = packets[self.sent % len(packets)]
                    packet = av.Packet(data)
                    packet.stream, packet.is_keyframe = sink, is_keyframe
                    packet.time_base = 1 / stream.average_rate
                    packet.pts = packet.dts = self.sent
                    out.mux(packet)
                    self.sent += 1
