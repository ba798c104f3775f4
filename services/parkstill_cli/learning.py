"""The commands that run, train and score models, with no server."""

from pathlib import Path
from typing import Annotated

import typer

from parkstill_learning.names import STUDENTS, TEACHERS

app = typer.Typer()
teacher_app = typer.Typer(help="Teachers, which label a new camera.", no_args_is_help=True)
student_app = typer.Typer(
    help="Base students, which fine-tuning starts from.", no_args_is_help=True
)
app.add_typer(teacher_app, name="teacher")
app.add_typer(student_app, name="student")

_DATA_HELP = "Labelled data: camera folders with truth.csv, COCO, PKLot or CNRPark-EXT."
_STUDENT_HELP = f"One of: {', '.join(STUDENTS)}."

Frames = Annotated[Path, typer.Argument(metavar="FRAMES", help="An image, a folder or a video.")]
LayoutFile = Annotated[Path, typer.Option("--layout", help="The camera's spaces, as JSON.")]
Data = Annotated[list[Path], typer.Argument(metavar="DATA...", help=_DATA_HELP)]
TeacherName = Annotated[
    str,
    typer.Option(envvar="PARKSTILL_TEACHER", help=f"{', '.join(TEACHERS)}, or a trained file."),
]
BackboneDir = Annotated[
    Path | None,
    typer.Option(envvar="PARKSTILL_BACKBONE_DIR", help="Take backbones from here, not the hub."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**32)]
Effort = Annotated[float, typer.Option(min=0.001, max=100, help="Scales the default recipes.")]
PaperCrops = Annotated[int, typer.Option(min=200, help="Crops an epoch in the paper's recipe.")]


@app.command()
def classify(
    frames: Frames,
    layout: LayoutFile,
    teacher: TeacherName = "default",
    backbone_dir: BackboneDir = None,
) -> None:
    """Print the teacher's status for every space of every frame, as CSV."""
    from parkstill_core.classify import print_statuses
    from parkstill_core.layout import read_layout
    from parkstill_learning.teacher import load_teacher

    spaces = read_layout(layout)
    print_statuses(frames, spaces, load_teacher(teacher, backbone_dir=backbone_dir).judge)


@app.command()
def distill(
    frames: Frames,
    layout: LayoutFile,
    days: Annotated[int, typer.Option(min=1, help="Use the first N days that have frames.")] = 7,
    out: Annotated[Path, typer.Option(dir_okay=False)] = Path("student.onnx"),
    teacher: TeacherName = "default",
    student: Annotated[
        str, typer.Option(envvar="PARKSTILL_STUDENT", help=_STUDENT_HELP)
    ] = "default",
    untrained: Annotated[bool, typer.Option("--untrained", help="Start at random.")] = False,
    previous: Annotated[
        Path | None, typer.Option(help="A student that the new one must do no worse than.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Write the gate's report here, as JSON.")
    ] = None,
    seed: Seed = 0,
    backbone_dir: BackboneDir = None,
) -> None:
    """Label a camera's first days with the teacher, and train its student on them."""
    from parkstill_core.console import warn
    from parkstill_core.errors import ParkstillError
    from parkstill_core.layout import read_layout
    from parkstill_core.student import Student
    from parkstill_learning.files import write_whole
    from parkstill_learning.footage_labels import label_footage
    from parkstill_learning.names import check_student_name
    from parkstill_learning.teacher import load_teacher

    # Whatever can be refused is refused before the minutes of labelling.
    check_student_name(student)
    spaces = read_layout(layout)
    rival = previous.read_bytes() if previous else None
    if rival is not None:
        Student(rival)
    out.parent.mkdir(parents=True, exist_ok=True)
    judge = load_teacher(teacher, backbone_dir=backbone_dir).for_camera()
    with label_footage(frames, spaces, judge, days) as labelled:
        from parkstill_learning.distill import distill

        result = distill(
            labelled,
            student=student,
            untrained=untrained,
            previous=rival,
            seed=seed,
            backbone_dir=backbone_dir,
        )
    if report:
        write_whole(report, result.gate.model_dump_json(indent=2).encode())
    if result.model is None:
        raise ParkstillError(f"refused at the gate: {result.gate.reason}")
    write_whole(out, result.model)
    warn(f"{result.gate.reason} Wrote {out}.")


@teacher_app.command("train")
def train_teacher(
    data: Data,
    out: Annotated[Path, typer.Option(dir_okay=False)] = Path("teacher.safetensors"),
    recipe: Annotated[str, typer.Option(help=f"One of: {', '.join(TEACHERS)}.")] = "default",
    seed: Seed = 0,
    effort: Effort = 1.0,
    paper_crops: PaperCrops = 6000,
    backbone_dir: BackboneDir = None,
) -> None:
    """Train a teacher on labelled lots, on a GPU if there is one."""
    from parkstill_core.console import warn
    from parkstill_learning.datasets import read_datasets
    from parkstill_learning.files import write_whole
    from parkstill_learning.training.trainer import Trainer

    cameras = read_datasets(data)
    out.parent.mkdir(parents=True, exist_ok=True)
    trainer = Trainer(seed, effort, paper_crops, backbone_dir)
    write_whole(out, trainer.from_sources("teacher", recipe, cameras).to_bytes())
    warn(f"Wrote {out}. Use it with --teacher {out}, or PARKSTILL_TEACHER on the server.")


@student_app.command("train")
def train_student(
    data: Data,
    out: Annotated[Path, typer.Option(dir_okay=False)] = Path("student.safetensors"),
    onnx: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also export it for the edge agent.")
    ] = None,
    recipe: Annotated[str, typer.Option(help=_STUDENT_HELP)] = "default",
    seed: Seed = 0,
    effort: Effort = 1.0,
    paper_crops: PaperCrops = 6000,
    backbone_dir: BackboneDir = None,
) -> None:
    """Train a base student on labelled lots, on a GPU if there is one."""
    from parkstill_core.console import warn
    from parkstill_learning.datasets import read_datasets
    from parkstill_learning.export import export_student
    from parkstill_learning.files import write_whole
    from parkstill_learning.training.trainer import Trainer
    from parkstill_learning.weights import read_weights

    cameras = read_datasets(data)
    out.parent.mkdir(parents=True, exist_ok=True)
    trainer = Trainer(seed, effort, paper_crops, backbone_dir)
    write_whole(out, trainer.from_sources("student", recipe, cameras).to_bytes())
    if onnx:
        write_whole(onnx, export_student(read_weights(out), backbone_dir))
    warn(f"Wrote {out}.")
