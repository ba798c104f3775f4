"""The paper's two studies: its squeeze-and-excite blocks, and the precision of a file."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median

from parkstill_core.errors import InputError
from parkstill_core.images import Pixels, encode_jpeg
from parkstill_core.pad import PadDetector
from parkstill_learning.pads.evaluation import score
from parkstill_learning.pads.export import as_fp16, as_fp32, as_int8, export_pad
from parkstill_learning.pads.labels import Label, some_frames
from parkstill_learning.pads.networks import PadNetwork, PaperNetwork, SmallUnet, count_as_paper
from parkstill_learning.pads.training import train

# The rows of the paper's Table 2, and the blocks that each keeps.
ABLATIONS = {
    "full": (1, 2, 3),
    "without SE 1": (2, 3),
    "without SE 2": (1, 3),
    "without SE 3": (1, 2),
    "without SE 1, 2, 3": (),
}


def ablate(
    training: Sequence[Label], test: Sequence[Label], steps: int, seed: int
) -> Iterator[dict[str, str]]:
    """A row for each of the paper's five networks, and for ours, all shown the same crops."""
    if shared := {label.flight for label in training} & {label.flight for label in test}:
        raise InputError(f"{min(shared)} is both trained and scored on: hold out whole flights")
    builders: dict[str, Callable[[], PadNetwork]] = {"default": SmallUnet}
    builders |= {name: partial(PaperNetwork, kept) for name, kept in ABLATIONS.items()}
    for name, build in builders.items():
        network = train(build, training, steps, seed)
        row = {"network": name, "parameters": f"{count_as_paper(network):,}"}  # Export merges some.
        yield row | score(PadDetector(export_pad(network)), test).row()


def compare_precisions(
    model: bytes, calibration: Sequence[Label], test: Sequence[Label]
) -> Iterator[dict[str, str]]:
    files = {
        "fp32": as_fp32(model),
        "fp16": as_fp16(model),
        "int8": as_int8(model, some_frames(calibration)),
    }
    detectors = {name: PadDetector(data) for name, data in files.items()}
    frames = some_frames(test)
    times = median_ms({name: detector.detect for name, detector in detectors.items()}, frames)
    for name, data in files.items():
        yield {
            "precision": name,
            "size_kb": f"{len(data) / 1000:.0f}",
            "ms": f"{times[name]:.2f}",
            "peak_mb": _peak_mb(data, frames[0]),
            **score(detectors[name], test).row(),
        }


def median_ms(
    rivals: Mapping[str, Callable[[Pixels], object]], frames: Sequence[Pixels]
) -> dict[str, float]:
    """CPU time for a frame. The rivals take turns, so that a busy moment hits them all alike."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for frame in frames:
        for name, run in rivals.items():
            started = time.thread_time()
            run(frame)
            times[name].append(1000 * (time.thread_time() - started))
    return {name: median(own) for name, own in times.items()}


def _peak_mb(model: bytes, frame: Pixels) -> str:
    if sys.platform != "linux":
        return "-"
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder) / "pad.onnx", Path(folder) / "frame.jpg"
        paths[0].write_bytes(model)
        paths[1].write_bytes(encode_jpeg(frame))
        printed = subprocess.check_output(
            [sys.executable, "-m", f"{__package__}.peak_memory", *paths]
        )
    return f"{int(printed) / 1024:.0f}"
