"""Rebuilds the shipped pad model, and every accuracy figure in docs/landing-pads.md.

python benchmarks/pad_accuracy.py DATA WORK [shipped|scores|paper|weak|ablation|precisions ...]

DATA holds the public data sets. `shipped` overwrites the model in the package.
"""

import csv
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import torch

from parkstill_cli.main import app
from parkstill_pads.model_file import PAD_MODEL
from parkstill_pads.search import Box
from parkstill_pads.training.box_files import read_labels
from parkstill_pads.training.networks import PaperNetwork, SmallUnet

# The recipe was chosen by training on the first three flights and scoring on the last two.
TRAINING = (
    "pads/2017-01-29-*",
    "pads/dji_2017-03-14-04-47-*",
    "pads/gascola_target",
    "pads/2017-03-13-*",
    "pads/dji_2017-02-28-*",
)
TEST = ("pads/dji_2017-03-14-04-45-*", "pads/new_target_1")
TRAINING_LOTS = ("acpds/train", "pklot/ufpr05")
TEST_LOTS = ("acpds/valid", "pklot/pucpr", "cnr-ext/camera[2357]")
FILMED_STEPS = 16000
DRAWN_STEPS = 13000
PAPER_STEPS = 1200
WEAK_STEPS = 3000
ABLATION_STEPS = 200
BOXED_FRAMES = 30


def parkstill_pad(*arguments: object) -> None:
    app(["pad", *map(str, arguments)], standalone_mode=False)
    sys.stdout.flush()


def each(option: str, paths: list[Path]) -> list[str]:
    return [f"{option}={path}" for path in paths]


class Benchmark:
    def __init__(self, data: Path, work: Path) -> None:
        self.training, self.test, training_lots, self.test_lots = (
            [path for pattern in patterns for path in sorted(data.glob(pattern))]
            for patterns in (TRAINING, TEST, TRAINING_LOTS, TEST_LOTS)
        )
        self.no_pad = each("--no-pad", training_lots)
        self.work = work

    def shipped(self) -> None:
        filmed = self._train("filmed", self.training, FILMED_STEPS)
        parkstill_pad("export", filmed, "--out", self.work / "filmed-fp16.onnx")
        start = f"--start-from={self.work / 'filmed-fp16.onnx'}"
        model = self._train("shipped", self.training, DRAWN_STEPS, "--h-pads", start)
        parkstill_pad("export", model, "--out", PAD_MODEL)

    def scores(self) -> None:
        parkstill_pad("evaluate", *self.test, *each("--no-pad", self.test_lots))
        for pattern in TEST:
            print(pattern)
            parkstill_pad("evaluate", *(path for path in self.test if path.match(pattern)))

    def paper(self) -> None:
        for network in ("default", "paper"):
            model = self._train(network, self.training, PAPER_STEPS, "--network", network)
            for least in (PaperNetwork.min_confidence, SmallUnet.min_confidence):
                self._score(model, f"--min-confidence={least}")

    def weak(self) -> None:
        boxes, labelled = self._few_boxes(), self.work / "labelled"
        shutil.rmtree(labelled, ignore_errors=True)
        parkstill_pad("label", *self.training, "--boxes", boxes, "--out", labelled)
        self._score(self._train("weak-labels", [labelled], WEAK_STEPS))
        self._score(self._train("every-box", self.training, WEAK_STEPS))
        self._score(self._train("few-boxes-alone", [boxes], WEAK_STEPS))

    def ablation(self) -> None:
        test = each("--test", self.test)
        parkstill_pad("ablate", *self.training, *self.no_pad, *test, "--steps", ABLATION_STEPS)

    def precisions(self) -> None:
        parkstill_pad("precisions", *self.test, *each("--calibrate", self.training))

    def _train(self, name: str, data: list[Path], steps: int, *options: str) -> Path:
        model = self.work / f"{name}.onnx"
        parkstill_pad("train", *data, *self.no_pad, "--steps", steps, "--out", model, *options)
        return model

    def _score(self, model: Path, *options: str) -> None:
        print(model.stem, *options)
        lots = each("--no-pad", self.test_lots[:2])
        parkstill_pad("evaluate", *self.test, *lots, "--model", model, *options)

    def _few_boxes(self) -> Path:
        """Frames spread evenly over the training flights, with their boxes but no ellipses."""
        labels, folder = read_labels(self.training), self.work / "boxed"
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "truth.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["frame", *Box._fields])
            for index in np.linspace(0, len(labels) - 1, BOXED_FRAMES).round().astype(int):
                (folder / f"{index}.jpg").write_bytes(labels[index].shot.data())
                writer.writerow([f"{index}.jpg", *(labels[index].box or [""] * 4)])
        return folder


if __name__ == "__main__":
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    benchmark = Benchmark(Path(sys.argv[1]), Path(sys.argv[2]))
    for part in sys.argv[3:] or ("scores", "paper", "weak", "ablation"):
        getattr(benchmark, part)()
