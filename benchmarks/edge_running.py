"""The running agent and `parkstill-edge classify`, beside decoding alone and the paper's way.

python -m benchmarks.edge_running DATA {agent,classify,accuracy,h265}...
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count, cycle, islice
from pathlib import Path
from threading import Event
from types import SimpleNamespace

import av
import cv2
import numpy as np
import simplejpeg
import torch

from benchmarks.edge_frame import methods, opencv_decode
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.layouts.files import read_layout
from parkstill_core.media.images import decode_image
from parkstill_core.media.video import VideoDecoder
from parkstill_core.pipeline import Pipeline
from parkstill_core.wire.status import is_firm
from parkstill_edge.agent import Agent
from parkstill_edge.memory import reuse_freed_memory
from parkstill_edge.observer import Observer
from parkstill_edge.settings import Settings
from parkstill_edge.sources.camera import watch_camera
from parkstill_edge.store import AgentStore
from parkstill_learning.datasets import read_datasets
from tests.core.scenes import with_noise, write_video
from tests.servers import command

LAYOUT = "pklot/pucpr/layout.json"
CAMERAS = ("pklot/pucpr", "pklot/ufpr05", *(f"cnr-ext/camera{n}" for n in (1, 2, 3, 5, 7)))
# A round holds whole periods of what the agent does now and then, at a frame every 5 s.
ROUNDS, FRAMES_A_ROUND = 9, 24
CLASSIFIED = 150


@dataclass(frozen=True)
class Sequence:
    name: str
    images: list[bytes]
    seconds_apart: float


def sequences(data: Path) -> list[Sequence]:
    def read(pattern: str) -> list[bytes]:
        return [path.read_bytes() for path in sorted(data.glob(pattern))]

    untouched, day = read("as-published/pklot/2012-09-28*.jpg"), read("pklot/pucpr/*/2012-09-28*")
    noisy = [with_noise(decode_image(untouched[0]), 2, seed) for seed in range(14)]
    still = [simplejpeg.encode_jpeg(frame, 95, colorsubsampling="420") for frame in noisy]
    return [
        Sequence("5 s apart, simulated noise", still, 5),
        Sequence("5 minutes apart, untouched", untouched + untouched[1:2], 300),
        Sequence("15 minutes apart, recompressed", day + day[-2:0:-1], 900),
    ]


@contextmanager
def running_agent(data: Path, sequence: Sequence) -> Iterator[Callable[[bytes], None]]:
    """The agent's own loop, a frame at each call, once it has learnt its view."""
    camera, clock = SimpleNamespace(close=lambda: None), SimpleNamespace()
    settings = Settings.read(source="http://127.0.0.1/unused", layout=data / LAYOUT)
    agent, source = Agent(settings), watch_camera(lambda: camera, settings, 0, clock, Event())
    at = datetime(2026, 3, 1, tzinfo=UTC)

    def take(image: bytes, seconds: float = sequence.seconds_apart) -> None:
        nonlocal at
        at += timedelta(seconds=seconds)
        camera.grab, clock.now = lambda: image, lambda: at
        agent._handle(next(source), observer)
        assert observer.view_fault is None  # A fault would skip part of the work.

    with tempfile.TemporaryDirectory() as folder, closing(AgentStore(Path(folder, "a"))) as store:
        observer = Observer(store)
        for image in islice(cycle(sequence.images), 70):
            take(image, 6 * 3600)
        yield take


def mean_milliseconds(work: Callable[[bytes], object], images: list[bytes]) -> float:
    """The mean, since now and then a frame costs more than the rest."""
    start = time.process_time()
    for image in images:
        work(image)
    return 1000 * (time.process_time() - start) / len(images)


def rivals(data: Path) -> dict[str, Callable[[bytes], object]]:
    ways = methods(read_layout(data / LAYOUT), (1280, 720))
    return {"paper": ways["paper"], "simplejpeg": ways["simplejpeg"], "opencv": opencv_decode}


def time_rivals(ways: dict, images: list[bytes], times: dict[str, list[float]]) -> None:
    for name, way in ways.items():
        way(images[0])
        times[name].append(mean_milliseconds(way, images[::5] if name == "paper" else images))


def print_row(sequence: Sequence, times: dict[str, list[float]]) -> None:
    """Ratios are taken within each round, since a shared machine's speed drifts."""
    paper, ours = np.array(times["paper"]), np.array(times["ours"])
    decoding = min(times["simplejpeg"], times["opencv"], key=np.median)
    medians = np.median([paper, decoding, ours, ours / decoding, paper / ours], axis=1)
    kilobytes = np.mean([len(image) for image in sequence.images]) / 1000
    row = "| {} | {:.0f} | {:.1f} | {:.1f} | {:.1f} | {:.2f}× | {:.1f}× |"
    print(row.format(sequence.name, kilobytes, *medians), flush=True)


def agent(data: Path) -> None:
    print("| Frames | KB | Paper | Decoding | Agent | Over decoding | Paper over it |")
    ways = rivals(data)
    for sequence in sequences(data):
        times, images = defaultdict(list), cycle(sequence.images)
        with running_agent(data, sequence) as take:
            for _ in range(ROUNDS):
                some = list(islice(images, FRAMES_A_ROUND))
                time_rivals(ways, some, times)
                times["ours"].append(mean_milliseconds(take, some))
        print_row(sequence, times)


def command_seconds(data: Path, images: list[bytes]) -> float:
    """Processor time of the whole command, in all its threads."""

    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with tempfile.TemporaryDirectory() as folder:
        for number, image in zip(count(), images):
            Path(folder, f"{number}.jpg").write_bytes(image)
        before = spent()
        arguments = [command("parkstill-edge"), "classify", folder, "--layout", data / LAYOUT]
        assert subprocess.check_output(arguments).count(b"\n") == 1 + 100 * len(images)
        return spent() - before


def classify(data: Path) -> None:
    print("| Frames | KB | Paper | Decoding | classify | Over decoding | Paper over it |")
    ways, starts = rivals(data), []
    for sequence in sequences(data)[1:]:
        times, images = defaultdict(list), list(islice(cycle(sequence.images), CLASSIFIED + 1))
        for _ in range(ROUNDS // 2):
            time_rivals(ways, images[:FRAMES_A_ROUND], times)
            starts.append(command_seconds(data, images[:1]))
            times["ours"].append(1000 * (command_seconds(data, images) - starts[-1]) / CLASSIFIED)
        print_row(sequence, times)
    print(f"The first frame, with starting: {np.median(starts):.2f} s")


def accuracy(data: Path) -> None:
    """The base student as the agent runs it, judging every space and only those that changed."""
    print("| Camera | Labels | Judged | Wrong | Unknown |")
    student, overall = Student(BASE_STUDENT.read_bytes()), Counter()
    for name in CAMERAS:
        frames, total = read_datasets([data / name])[0].frames, Counter()
        counting = Student(BASE_STUDENT.read_bytes())

        def predict(crops: np.ndarray, total: Counter = total) -> np.ndarray:
            total["judged"] += len(crops)
            return student.predict(crops)

        counting.predict = predict
        judges = {"every": student.judge, "changed": counting.for_camera()}
        pipelines = {way: Pipeline(frames[0].layout, judges[way], smooth=True) for way in judges}
        for frame in frames:
            pixels, labelled = decode_image(frame.read()), ~np.isnan(frame.occupied)
            total.update(spaces=len(labelled), labels=labelled.sum())
            for way, pipeline in pipelines.items():
                believed = pipeline.observe(pixels, frame.local_time).believed[labelled]
                differs = (believed > 0.5) != (frame.occupied[labelled] > 0.5)
                total[way, "wrong"] += (is_firm(believed) & differs).sum()
                total[way, "unknown"] += (~is_firm(believed)).sum()
        overall.update(total)
        print_shares(name, total)
    print_shares("All", overall)


def print_shares(name: str, total: Counter) -> None:
    shares = (
        " → ".join(f"{total[way, kind] / total['labels']:.2%}" for way in ("every", "changed"))
        for kind in ("wrong", "unknown")
    )
    judged = total["judged"] / total["spaces"]
    print(f"| {name} | {total['labels']:,} | {judged:.0%} | {' | '.join(shares)} |", flush=True)


def decoding_seconds(video: Path, checked: bool) -> list[float]:
    """For each packet, with or without the test for lost data."""
    seconds = []
    with av.open(video) as container:
        stream = container.streams.video[0]
        decoder = VideoDecoder(stream)
        for packet in container.demux(stream):
            start = time.process_time()
            (decoder if checked else stream.codec_context).decode(packet)
            seconds.append(time.process_time() - start)
    return seconds


def h265(data: Path) -> None:
    print("| Video | Keyframe, decoded | Tested too | Other frames, decoded | Tested too |")
    frame = decode_image(sequences(data)[1].images[0])
    scenes = {"still": [frame] * 5, "noisy": [with_noise(frame, 4, seed) for seed in range(5)]}
    options = {"x265-params": "log-level=none:bframes=0:qp=24"}
    with tempfile.TemporaryDirectory() as folder:
        for name, frames in scenes.items():
            video = write_video(Path(folder, f"{name}.mp4"), frames * 3, 25, "hevc", **options)
            runs = [[decoding_seconds(video, way) for way in (False, True)] for _ in range(3)]
            ms = 1000 * np.median(runs, axis=0)
            cells = (f"{each:.1f}" for each in (*ms[:, 0], *ms[:, 1:-1].mean(axis=1)))
            print(f"| {name} | {' | '.join(cells)} |")


PARTS = {"agent": agent, "classify": classify, "accuracy": accuracy, "h265": h265}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # The command inherits it.
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    reuse_freed_memory()  # As the command does. It helps every method alike.
    for part in arguments.parts:
        PARTS[part](arguments.data)
