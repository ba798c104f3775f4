"""Frame to box on one thread, beside the paper's network and torchvision's SSDLite.

python benchmarks/pad_speed.py FRAMES

The paper's network is untrained, which does not change its forward pass.
"""

import io
import sys
import warnings
from pathlib import Path

import cv2
import torch
from torchvision.models.detection import ssdlite320_mobilenet_v3_large

from parkstill_core.inference.runtime import open_session
from parkstill_pads.detector import PadDetector
from parkstill_pads.training.box_files import read_unboxed
from parkstill_pads.training.export import export_pad
from parkstill_pads.training.labels import some_frames
from parkstill_pads.training.networks import PaperNetwork
from parkstill_pads.training.precision_study import median_ms


class SsdForward(torch.nn.Module):
    """The backbone and the head alone: no resizing, box decoding or suppression."""

    def __init__(self) -> None:
        super().__init__()
        self.ssd = ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=2)

    def forward(self, frames: torch.Tensor) -> list[torch.Tensor]:
        return list(self.ssd.head(list(self.ssd.backbone(frames).values())).values())


def main(footage: Path) -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    ssd, example, file = SsdForward().eval(), torch.rand(1, 3, 320, 320), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(ssd, (example,), file, input_names=["frames"], dynamo=False)
    session = open_session(file.getvalue())
    untrained = PaperNetwork()
    untrained.in_colour = False  # As the shipped model is.
    paper = PadDetector(export_pad(untrained))
    rivals = {
        "The shipped model, frame to box": PadDetector().detect,
        "The paper's network, frame to box": paper.detect,
        "SSDLite forward pass, PyTorch": lambda _: ssd(example),
        "SSDLite forward pass, ONNX Runtime": lambda _: session.run(
            None, {"frames": example.numpy()}
        ),
    }
    with torch.inference_mode():
        times = median_ms(rivals, some_frames(list(read_unboxed([footage])), 120))
    ours = next(iter(times.values()))
    print("| | Time | Against ours |\n|---|---|---|")
    for name, ms in times.items():
        print(f"| {name} | {ms:.1f} ms | {ms / ours:.1f}× |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
