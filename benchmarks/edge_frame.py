"""JPEG bytes to statuses on one thread, beside the paper's way.

python benchmarks/edge_frame.py DATA             # the timings
python benchmarks/edge_frame.py DATA --accuracy  # what the shortcuts cost
"""

import argparse
import statistics
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
import torch

from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.inference.cropping import Cropper
from parkstill_core.inference.runtime import open_session
from parkstill_core.inference.student import BASE_STUDENT, INPUT_NAME, Student
from parkstill_core.layouts.files import read_layout
from parkstill_core.layouts.layout import Layout, shifted
from parkstill_core.media.images import Pixels, decode_image, size_of
from parkstill_core.wire.status import statuses_of
from parkstill_learning.datasets import read_datasets
from parkstill_learning.export import trace
from parkstill_learning.networks.network import as_batch, occupied_of
from parkstill_learning.paper.networks import CustomStudent

SIZES = {"720p": None, "1080p": (1920, 1080), "4K": (3840, 2160)}
CASES = [("720p", 100), ("720p", 10), ("720p", 1000), ("1080p", 100), ("4K", 100)]

Method = Callable[[bytes], object]


def opencv_decode(image: bytes) -> Pixels:
    return cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR_RGB)


def at_size(image: bytes, size_wh: tuple[int, int] | None) -> bytes:
    if size_wh is None:
        return image
    larger = cv2.resize(opencv_decode(image), size_wh, interpolation=cv2.INTER_CUBIC)
    return simplejpeg.encode_jpeg(larger, 90, colorsubsampling="420")


def with_spaces(layout: Layout, number: int) -> Layout:
    """Every tenth space, or each space several times over, a pixel apart."""
    copies = [shifted(layout, (-step, 0)) for step in range(max(1, number // 100))]
    spaces = [
        space.model_copy(update={"id": f"{space.id}.{step}"})
        for step, copy in enumerate(copies)
        for space in copy.spaces[:: max(1, 100 // number)]
    ]
    return Layout(image_size=layout.image_size, spaces=spaces)


def one_by_one(layout: Layout, rule: CropRule, size_wh: tuple[int, int]) -> Callable:
    """The usual cropper: straighten each space at full size, then average it down."""
    warps = []
    for space in layout.spaces:
        corner, *edges = rule.window(space.polygon) * np.divide(size_wh, layout.image_size)
        sides = np.linalg.norm(edges, axis=1).round()
        steps = np.transpose(edges) / sides
        matrix = np.column_stack([steps, corner + steps.sum(axis=1) / 2 - 0.5])
        warps.append((matrix, sides.astype(int).tolist()))
    flags, side = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, rule.size
    return lambda frame: [
        cv2.resize(
            cv2.warpAffine(frame, matrix, sides, flags=flags, borderMode=cv2.BORDER_REPLICATE),
            (side, side),
            interpolation=cv2.INTER_AREA,
        )
        for matrix, sides in warps
    ]


def methods(layout: Layout, size_wh: tuple[int, int]) -> dict[str, Method]:
    network = CustomStudent().eval()  # Untrained: its weights do not change its speed.
    session = open_session(trace(network).SerializeToString())
    crop_each, cropper = one_by_one(layout, network.crop, size_wh), Cropper(layout, network.crop)
    student = Student(BASE_STUDENT.read_bytes())

    @torch.inference_mode()
    def papers_way(image: bytes) -> object:
        crops = (as_batch(torch.from_numpy(crop[None])) for crop in crop_each(opencv_decode(image)))
        return [occupied_of(network(crop)).item() > 0.5 for crop in crops]

    def batched(image: bytes) -> object:
        crops_nhwc = cropper.crop(decode_image(image))
        return statuses_of(session.run(None, {INPUT_NAME: crops_nhwc})[0])

    return {
        "paper": papers_way,
        "batched": batched,
        "simplejpeg": lambda image: simplejpeg.decode_jpeg(image, fastdct=True, fastupsample=True),
        "opencv": opencv_decode,
        "ours": lambda image: statuses_of(student.judge(decode_image(image), layout)),
    }


def timings(ways: dict[str, Method], images: list[bytes], rounds: int) -> dict[str, float]:
    """Median milliseconds of processor time. Methods take turns, so that noise falls on all."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(rounds):
        for name, method in ways.items():
            method(images[-1])  # Each one starts with its own code and weights in the cache.
            for image in images:
                start = time.process_time()
                method(image)
                times[name].append(1000 * (time.process_time() - start))
    return {name: statistics.median(values) for name, values in times.items()}


def print_timings(data: Path, rounds: int) -> None:
    originals = [path.read_bytes() for path in sorted(data.glob("as-published/pklot/*.jpg"))]
    layout = read_layout(data / "pklot" / "pucpr" / "layout.json")
    print(
        "| Frame | KB | Spaces | The paper's way | Its network, batched | Decoding alone "
        "| Parkstill |\n" + "|---" * 7 + "|"
    )
    for size, spaces in CASES:
        images = [at_size(image, SIZES[size]) for image in originals]
        ways = methods(with_spaces(layout, spaces), size_of(decode_image(images[0])))
        ms = timings(ways, images, rounds if spaces <= 100 else max(1, rounds // 4))
        ours, decoding = ms["ours"], min(ms["simplejpeg"], ms["opencv"])
        print(
            f"| {size} | {statistics.mean(map(len, images)) / 1000:.0f} | {spaces:,} "
            f"| {ms['paper']:.1f} ({ms['paper'] / ours:.1f}×) "
            f"| {ms['batched']:.1f} ({ms['batched'] / ours:.1f}×) "
            f"| {decoding:.1f} (1/{ours / decoding:.2f}) | **{ours:.1f}** |",
            flush=True,
        )


def print_accuracy(data: Path) -> None:
    """The same student behind the fast path, and behind an exact decode and full-size crops."""
    student = Student(BASE_STUDENT.read_bytes())
    frames = read_datasets([data / "pklot" / "pucpr"])[0].frames
    print(
        "| Frame | Labels | Accuracy, fast | Accuracy, exact | Same answer |\n" + "|---" * 5 + "|"
    )
    for size, size_wh in SIZES.items():
        total: Counter[str] = Counter()
        for frame in frames:
            image, labelled = at_size(frame.read(), size_wh), ~np.isnan(frame.occupied)
            pixels = opencv_decode(image)
            crops = one_by_one(frame.layout, student.card.crop, size_of(pixels))(pixels)
            exact = student.predict(np.stack(crops))[labelled] > 0.5
            fast = student.judge(decode_image(image), frame.layout)[labelled] > 0.5
            truth = frame.occupied[labelled] > 0.5
            total.update(all=len(truth), same=sum(fast == exact))
            total.update(fast=sum(fast == truth), exact=sum(exact == truth))
        shares = (f"{total[key] / total['all']:.2%}" for key in ("fast", "exact", "same"))
        print(f"| {size} | {total['all']:,} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--accuracy", action="store_true")
    parser.add_argument("--rounds", type=int, default=20)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    if arguments.accuracy:
        print_accuracy(arguments.data)
    else:
        print_timings(arguments.data, arguments.rounds)
