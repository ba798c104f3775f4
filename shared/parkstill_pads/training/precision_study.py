"""The paper's study of what each precision costs in size, time, memory and accuracy."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median

from parkstill_core.media.images import Pixels, encode_jpeg
from parkstill_pads.detector import PadDetector
from parkstill_pads.training.evaluation import score
from parkstill_pads.training.labels import Label, some_frames
from parkstill_pads.training.precisions import as_fp16, as_fp32, as_int8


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
    functions: Mapping[str, Callable[[Pixels], object]], frames: Sequence[Pixels]
) -> dict[str, float]:
    """Measures each function's median CPU time for a frame.

    They take turns, so that a busy moment hits them all alike.
    """
    times: dict[str, list[float]] = {name: [] for name in functions}
    for frame in frames:
        for name, run in functions.items():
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
