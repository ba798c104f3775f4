"""A site's sixteen cameras in one process, and one camera alone, in real time over TLS.

python -m benchmarks.edge_site DATA {snapshots,streams} [--minutes 60] [--interval 5]

The server stands behind Caddy, as deployed. The bytes are the kernel's counts, read with `ss`.
"""

import argparse
import re
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import psutil
import simplejpeg

from parkstill_core.inference.student import BASE_STUDENT
from parkstill_core.layouts.files import read_layout
from parkstill_core.media.footage import folder_shots
from parkstill_core.media.images import Pixels
from tests.core.scenes import with_noise, write_video
from tests.edge.releases import release
from tests.edge.sources.rtsp import Player, rtsp_server
from tests.edge.stand_ins import serving
from tests.servers import Process, Server, command, free_port, running_server, wait_until
from tests.services import program

CAMERAS = 16
SETTLING_SECONDS = 70
HEADER_BYTES = 52  # IPv4, and TCP with timestamps.
CADDYFILE = Path(__file__).parents[1] / "deploy" / "Caddyfile"


@dataclass
class Watched:
    """A running agent, and what it has used so far."""

    name: str
    agent: Process
    port: int
    megabytes: list[float] = field(default_factory=list)
    by_connection: dict[str, Counter[str]] = field(default_factory=dict)

    def look(self) -> Counter[str]:
        process = psutil.Process(self.agent.handle.pid)
        self.megabytes.append(process.memory_info().rss / 1e6)
        listing = subprocess.check_output(["ss", "-tinpHO", f"dport = :{self.port}"], text=True)
        for line in listing.splitlines():
            if f"pid={process.pid}," in line:
                counts = re.findall(r"\b(bytes_sent|bytes_received|segs_in|segs_out):(\d+)", line)
                self.by_connection[line.split()[3]] = Counter({k: int(n) for k, n in counts})
        total = sum(self.by_connection.values(), Counter())
        packets = total["segs_in"] + total["segs_out"]
        return Counter(
            seconds=sum(process.cpu_times()[:2]),
            packets=packets,
            bytes=total["bytes_sent"] + total["bytes_received"] + HEADER_BYTES * packets,
            changes=self.agent.log.read_text().count(" occupied, "),
        )


def peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def noisy_frames(data: Path, count: int) -> list[Pixels]:
    """One real picture, enlarged to 1080p, with different simulated noise in each copy."""
    frame = cv2.resize(folder_shots(data / "as-published" / "pklot")[0].pixels(), (1920, 1080))
    return [with_noise(frame, 2, seed) for seed in range(count)]


@contextmanager
def stream(data: Path, work: Path) -> Iterator[str]:
    """H.264 at 25 frames and 4 Mbit a second, with a keyframe every 50 frames."""
    options = {"g": "50", "bf": "0", "b": "4000k", "preset": "veryfast"}
    video = write_video(work / "stream.mp4", noisy_frames(data, 10) * 10, 25, **options)
    with rtsp_server(work) as address, Player(video, address):
        yield address


@contextmanager
def snapshots(data: Path) -> Iterator[str]:
    noisy = noisy_frames(data, 13)
    images = [simplejpeg.encode_jpeg(each, 90, colorsubsampling="420") for each in noisy]
    print(f"A picture is {statistics.mean(map(len, images)) / 1000:.0f} KB")
    asked: dict[str, int] = defaultdict(int)

    def answer(request):
        asked[request.path] += 1
        return 200, {"Content-Type": "image/jpeg"}, images[asked[request.path] % len(images)]

    with serving(answer) as url:
        yield url + "/{name}"
    print(f"Pictures taken by a camera: {min(asked.values())} to {max(asked.values())}")


@contextmanager
def caddy(server: Server, work: Path) -> Iterator[int]:
    port = free_port()
    with Process(
        [program("caddy"), "run", "--config", CADDYFILE],
        work / "caddy.log",
        PARKSTILL_DOMAIN=f"localhost:{port}",
        PARKSTILL_UPSTREAM=server.url.removeprefix("http://"),
        BIND_ADDRESS="127.0.0.1",
        HTTP_PORT=free_port(),
        XDG_DATA_HOME=work,
        XDG_CONFIG_HOME=work,
    ):
        wait_until(lambda: any(work.glob("caddy/certificates/local/localhost/*.crt")))
        yield port


def start_site(
    data: Path,
    work: Path,
    server: Server,
    port: int,
    source: str,
    name: str,
    cameras: int,
    interval: float,
) -> Process:
    layout = read_layout(data / "pklot" / "pucpr" / "layout.json")
    lines = [f'server = "https://localhost:{port}"', f"interval = {interval}"]
    for camera in (f"{name}-{number}" for number in range(cameras)):
        token = server.add_camera(camera, layout, lot=name)
        release(work / "server", camera, BASE_STUDENT.read_bytes())
        lines += ["[[camera]]", f'id = "{camera}"', f'token = "{token}"']
        lines += [f'source = "{source.format(name=camera)}"']
    config = work / f"{name}.toml"
    config.touch(0o600)
    config.write_text("\n".join(lines))
    return Process(
        [command("parkstill-edge"), "run", "--config", config, "--data-dir", work / name],
        work / f"{name}.log",
        SSL_CERT_FILE=work / "caddy/pki/authorities/local/root.crt",
    )


def watch(sites: list[Watched], minutes: float) -> None:
    time.sleep(SETTLING_SECONDS)
    firsts, started = [site.look() for site in sites], time.monotonic()
    while (seconds := time.monotonic() - started) < 60 * minutes:
        time.sleep(10)
        lasts = [site.look() for site in sites]
    for site, first, last in zip(sites, firsts, lasts, strict=True):
        log, used = site.agent.log.read_text(), last - first
        print(*(line for line in log.splitlines() if " INFO " not in line), sep="\n")
        quarter = max(1, len(site.megabytes) // 4)
        early, late = map(statistics.median, (site.megabytes[:quarter], site.megabytes[-quarter:]))
        print(
            f"{site.name}, {seconds / 60:.0f} minutes: {used['seconds'] / seconds:.1%} of a core; "
            f"{early:.0f} MB in the first quarter, {late:.0f} in the last, "
            f"{peak_mb(site.agent.handle.pid):.0f} at most; "
            f"{len(site.by_connection)} connections, {used['changes']} changes of status, "
            f"{used['packets'] * 60 / seconds:.0f} packets a minute, "
            f"{used['bytes'] * 86400 / seconds / 1e6:.2f} MB a day; "
            f"starting took {first['bytes'] / 1e6:.2f} MB"
        )


def main(data: Path, kind: str, minutes: float, interval: float) -> None:
    with ExitStack() as stack:
        work = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(running_server(work / "server", "--no-jobs"))
        port = stack.enter_context(caddy(server, work))
        source = stack.enter_context(stream(data, work) if kind == "streams" else snapshots(data))
        sizes, sites = {"site": CAMERAS, "alone": 1}, []
        for name, cameras in sizes.items():
            agent = start_site(data, work, server, port, source, name, cameras, interval)
            sites.append(Watched(name, stack.enter_context(agent), port))
        watch(sites, minutes)
        print("Occupied, empty and unknown at the end:", *map(server.counts, sizes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("kind", choices=["snapshots", "streams"])
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--interval", type=float, default=5)
    main(**vars(parser.parse_args()))
