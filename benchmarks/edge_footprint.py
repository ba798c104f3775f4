"""The running agent's memory, processor time and start-up, against the real server.

python -m benchmarks.edge_footprint DATA {start,idle,jpeg,stream}...
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import psutil

from parkstill_core.inference.student import BASE_STUDENT
from parkstill_core.layouts.files import read_layout
from parkstill_core.media.footage import folder_shots
from tests.core.scenes import with_noise, write_video
from tests.edge.releases import release
from tests.edge.sources.rtsp import Player, rtsp_server
from tests.edge.stand_ins import StandInCamera, serving
from tests.servers import Process, Server, command, running_server

FRAMES = 20_000
IDLE_SECONDS = 30


@dataclass
class Rig:
    data: Path
    work: Path
    server: Server
    token: str

    @contextmanager
    def agent(self, source: object, *flags: object, url: str = "") -> Iterator[Process]:
        """Waits for its first answer."""
        log = self.work / "agent.log"
        log.unlink(missing_ok=True)
        places = ["--server", url or self.server.url, "--camera", "pucpr", "--source", source]
        arguments = [command("parkstill-edge"), "run", *places, "--data-dir", self.work, *flags]
        with Process(arguments, log, PARKSTILL_TOKEN=self.token) as agent:
            while " occupied, " not in log.read_text():
                assert agent.handle.poll() is None, log.read_text()
                time.sleep(0.005)
            yield agent

    @contextmanager
    def snapshots(self) -> Iterator[StandInCamera]:
        images = [shot.data() for shot in folder_shots(self.data / "as-published" / "pklot")]
        camera = StandInCamera(lambda number: images[number % len(images)])
        with serving(camera) as camera.url:
            yield camera


@contextmanager
def playing(data: Path, work: Path, rate: int) -> Iterator[tuple[str, Player]]:
    """1080p H.264 with a keyframe every 50 frames, at 4 Mbit for each 25 frames."""
    shot = folder_shots(data / "as-published" / "pklot")[0]
    frame = cv2.resize(shot.pixels(), (1920, 1080))
    frames = [with_noise(frame, 2, seed) for seed in range(10)] * 10
    options = {"g": "50", "bf": "0", "b": f"{160 * rate}k", "preset": "veryfast"}
    video = write_video(work / "stream.mp4", frames, rate, **options)
    with rtsp_server(work) as address, Player(video, address) as player:
        yield address, player


def start(rig: Rig) -> None:
    seconds = []
    with rig.snapshots() as camera:
        for _ in range(8):
            started = time.monotonic()
            with rig.agent(camera.url):
                seconds.append(time.monotonic() - started)
    print(f"run, to the first answer: median {statistics.median(seconds):.2f} s")
    frame = next(rig.data.glob("as-published/pklot/*.jpg"))
    layout, seconds = rig.data / "pklot" / "pucpr" / "layout.json", []
    for _ in range(8):
        started = time.monotonic()
        subprocess.check_output([command("parkstill-edge"), "classify", frame, "--layout", layout])
        seconds.append(time.monotonic() - started)
    print(f"classify, to its exit: median {statistics.median(seconds):.2f} s")


def idle(rig: Rig) -> None:
    def measure(name: str, source: object, *flags: object) -> None:
        with rig.agent(source, *flags) as agent:
            process = psutil.Process(agent.handle.pid)
            time.sleep(3)
            share = process.cpu_percent(IDLE_SECONDS)
            print(f"{name}: {share:.1f}% of a core, {peak_mb(process):.0f} MB at most", flush=True)

    with rig.snapshots() as camera:
        measure("snapshots, between frames", camera.url, "--interval", 3600)
        measure("snapshots, a frame every 5 s", camera.url)
    measure("a watched folder of 157 files", rig.data / "pklot" / "pucpr" / "frames", "--newest")
    with playing(rig.data, rig.work, 25) as (address, _):
        measure("1080p stream, between frames", address, "--interval", 3600)
        measure("1080p stream, a frame every 5 s", address)


def jpeg(rig: Rig) -> None:
    with rig.snapshots() as camera, rig.agent(camera.url, "--interval", 0) as agent:
        _follow_memory("JPEG snapshots", agent, lambda: camera.requests)


def stream(rig: Rig) -> None:
    """Every frame is decoded, and as many judged as time allows."""
    with (
        playing(rig.data, rig.work, 50) as (address, player),
        rig.agent(address, "--interval", 0) as agent,
    ):
        _follow_memory("1080p stream", agent, lambda: player.sent)


def _follow_memory(name: str, agent: Process, frames_so_far: Callable[[], int]) -> None:
    process = psutil.Process(agent.handle.pid)
    by_quarter = defaultdict(list)
    while (frames := frames_so_far()) < FRAMES:
        by_quarter[4 * frames // FRAMES].append(process.memory_info().rss / 1e6)
        time.sleep(0.5)
    assert "source" not in agent.log.read_text(), agent.log.read_text()
    medians = ", ".join(f"{statistics.median(sizes):.1f}" for sizes in by_quarter.values())
    print(f"{name}, {FRAMES:,} frames: {medians} MB by quarter, {peak_mb(process):.0f} at most")


def peak_mb(process: psutil.Process) -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


PARTS = {"start": start, "idle": idle, "jpeg": jpeg, "stream": stream}


def main(data: Path, parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        with running_server(work / "server", "--no-jobs") as server:
            layout = read_layout(data / "pklot" / "pucpr" / "layout.json")
            token = server.add_camera("pucpr", layout, timezone="America/Sao_Paulo")
            release(work / "server", "pucpr", BASE_STUDENT.read_bytes())
            rig = Rig(data, work, server, token)
            with rig.agent(data / "as-published" / "pklot"):
                pass  # Now it has its layout and model, as an agent in service does.
            for part in parts:
                PARTS[part](rig)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    main(**vars(parser.parse_args()))
