"""The `parkstill pad` commands, which make a model for one's own landing pad."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from parkstill_cli.commands.learning import BackboneDir, Seed
from parkstill_cli.printing import print_table
from parkstill_core.errors import InputError
from parkstill_core.files import write_whole
from parkstill_core.text.console import warn

if TYPE_CHECKING:
    from parkstill_pads.training.labels import Label

app = typer.Typer(help="Label, train, score and export landing pad models.", no_args_is_help=True)

_BOXED = "Folders of images with YOLO, COCO, VOC or truth.csv boxes."
_CALIBRATION = "Training footage, from which INT8 takes its ranges."

Data = Annotated[list[Path], typer.Argument(metavar="DATA...", help=_BOXED)]
NoPad = Annotated[
    list[Path] | None, typer.Option(help="Footage that shows no pad. May be repeated.")
]
Kind = Annotated[str | None, typer.Option("--class", help="The pad's, if the boxes have several.")]
Model = Annotated[
    Path | None, typer.Option(help="A pad model's file.", show_default="the shipped model")
]
Steps = Annotated[int, typer.Option(min=1, help="Batches of about ten crops.")]


@app.command()
def label(
    footage: Annotated[list[Path], typer.Argument(help="Images, folders and videos to label.")],
    boxes: Annotated[Path, typer.Option(help="A folder with boxes on a few dozen frames.")],
    out: Annotated[Path, typer.Option(file_okay=False, help="A new folder, in COCO's format.")],
    kind: Kind = None,
    interval: Annotated[float, typer.Option(min=0, help="Seconds between a video's frames.")] = 0.2,
    crops: Annotated[int, typer.Option(min=1, help="How many crops to learn from.")] = 3000,
    seed: Seed = 0,
    backbone_dir: BackboneDir = None,
) -> None:
    """Learn the pad from a few boxed frames, and give every other frame a mask."""
    from parkstill_pads.training.box_files import read_labels, read_unboxed
    from parkstill_pads.training.label_folder import write_label_folder
    from parkstill_pads.training.weak_labels import WeakLabeller, with_masks

    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty: name a new folder")
    boxed, unboxed = read_labels([boxes], kind), read_unboxed(footage, interval)
    labeller = WeakLabeller(boxed, crops, seed, backbone_dir)
    coco = write_label_folder(chain(with_masks(boxed), labeller.label(unboxed)), out)
    warn(f"wrote {len(coco.images)} frames to {out}, {len(coco.annotations)} of them with a pad")


@app.command()
def train(
    data: Data,
    out: Annotated[Path, typer.Option(dir_okay=False)] = Path("pad.onnx"),
    no_pad: NoPad = None,
    kind: Kind = None,
    network: Literal["default", "paper"] = "default",
    se: Annotated[
        list[int] | None,
        typer.Option(min=1, max=3, help="An SE block that the paper's network keeps: 1, 2 or 3."),
    ] = None,
    h_pads: Annotated[
        bool,
        typer.Option("--h-pads", help="Also learn drawn ring-and-H pads, among drawn clutter."),
    ] = False,
    start_from: Annotated[
        Path | None, typer.Option(help="A pad model's file to train further.")
    ] = None,
    steps: Steps = 16000,
    seed: Seed = 0,
) -> None:
    """Train a pad model, and write it as an FP32 ONNX file."""
    from parkstill_pads.detector import PadDetector
    from parkstill_pads.training import fitting, networks
    from parkstill_pads.training.export import export_pad

    if se and network != "paper":
        raise InputError("--se is for --network paper")
    start = start_from.read_bytes() if start_from else None
    labels = _labels(data, no_pad, kind)
    out.parent.mkdir(parents=True, exist_ok=True)

    def build() -> networks.PadNetwork:
        return networks.PaperNetwork(se or ()) if network == "paper" else networks.SmallUnet()

    flights = {Path(label.flight).name for label in labels}
    flights.update(PadDetector(start).card.trained_on if start else ())
    trained = fitting.train(build, labels, steps, seed, h_pads, start)
    write_whole(out, export_pad(trained, sorted(flights)))
    warn(f"wrote {out}, trained on {len(labels)} frames")


@app.command()
def evaluate(
    data: Data,
    model: Model = None,
    no_pad: NoPad = None,
    kind: Kind = None,
    min_confidence: Annotated[
        float | None, typer.Option(min=0, max=1, help="As in `pad detect`.")
    ] = None,
) -> None:
    """Print mean IoU, misses, IoU without the misses, and false finds on frames with no pad."""
    from parkstill_pads.detector import PadDetector
    from parkstill_pads.training.box_files import read_labels, read_unboxed
    from parkstill_pads.training.evaluation import score

    detector = PadDetector(_read(model), min_confidence)
    sets: dict[str, Iterable[Label]] = {"boxed": read_labels(data, kind)}
    if no_pad:
        sets["--no-pad"] = read_unboxed(no_pad)
    _print({"frames": name, **score(detector, labels).row()} for name, labels in sets.items())


@app.command()
def export(
    model: Annotated[Path, typer.Argument(help="A file from `pad train`.")],
    out: Annotated[Path, typer.Option(dir_okay=False)],
    precision: Literal["fp32", "fp16", "int8"] = "fp16",
    calibrate: Annotated[list[Path] | None, typer.Option(help=_CALIBRATION)] = None,
) -> None:
    """Write the model in a smaller precision."""
    from parkstill_pads.training.box_files import keep_unboxed
    from parkstill_pads.training.labels import some_frames
    from parkstill_pads.training.precisions import as_fp16, as_fp32, as_int8

    if precision != "int8":
        data = (as_fp16 if precision == "fp16" else as_fp32)(_read(model))
    elif calibrate:
        data = as_int8(_read(model), some_frames(keep_unboxed(calibrate)))
    else:
        raise InputError("INT8 needs --calibrate: some of the training footage")
    write_whole(out, data)
    warn(f"wrote {out}, {len(data) / 1000:.0f} KB")


@app.command()
def ablate(
    data: Data,
    test: Annotated[list[Path], typer.Option(help="A boxed flight to score on. May be repeated.")],
    no_pad: NoPad = None,
    kind: Kind = None,
    steps: Steps = 1000,
    seed: Seed = 0,
) -> None:
    """Train and score the paper's network with each choice of SE blocks, and ours."""
    from parkstill_pads.training import ablation

    _print(ablation.ablate(_labels(data, no_pad, kind), _labels(test, None, kind), steps, seed))


@app.command()
def precisions(
    data: Data,
    calibrate: Annotated[list[Path], typer.Option(help=_CALIBRATION)],
    model: Model = None,
    kind: Kind = None,
) -> None:
    """Compare FP32, FP16 and INT8 on size, time, memory and IoU."""
    import cv2

    from parkstill_pads.training.box_files import keep_unboxed, read_labels
    from parkstill_pads.training.precision_study import compare_precisions

    cv2.setNumThreads(1)
    _print(compare_precisions(_read(model), keep_unboxed(calibrate), read_labels(data, kind)))
    print("Energy is not measured: that takes a power meter on the device.")


def _labels(data: list[Path], no_pad: list[Path] | None, kind: str | None) -> list[Label]:
    from parkstill_pads.training.box_files import keep_unboxed, read_labels

    return read_labels(data, kind) + keep_unboxed(no_pad or ())


def _read(model: Path | None) -> bytes:
    from parkstill_pads.model_file import PAD_MODEL

    return (model or PAD_MODEL).read_bytes()


def _print(rows: Iterable[dict[str, str]]) -> None:
    table = list(rows)
    print_table(list(table[0]), [row.values() for row in table])
