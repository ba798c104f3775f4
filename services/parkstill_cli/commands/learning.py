"""The commands that run, train and score models, with no server."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from parkstill_core.files import write_whole
from parkstill_core.text.console import warn
from parkstill_learning.names import STUDENTS, TEACHERS, check_student_name

if TYPE_CHECKING:
    from parkstill_learning.system import TrainingOptions
    from parkstill_learning.weights import Kind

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
    annotate: Annotated[
        Path | None, typer.Option(help="Also draw the statuses into a picture, folder or video.")
    ] = None,
) -> None:
    """Print the teacher's status for every space of every frame, as CSV."""
    from parkstill_core.classify import print_statuses
    from parkstill_core.layouts.files import read_layout
    from parkstill_learning.teacher import load_teacher

    spaces = read_layout(layout, frames)
    judge = load_teacher(teacher, backbone_dir=backbone_dir).judge
    print_statuses(frames, spaces, judge, annotate)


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
    from parkstill_core.errors import ParkstillError
    from parkstill_core.inference.student import Student
    from parkstill_core.layouts.files import read_layout
    from parkstill_learning.footage_labels import label_footage
    from parkstill_learning.teacher import load_teacher

    # Whatever can be refused is refused before the minutes of labelling.
    check_student_name(student)
    spaces = read_layout(layout, frames)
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


@app.command()
def evaluate(
    data: Data,
    model: Annotated[
        str | None,
        typer.Option(
            help="A file, or teacher, student, paper-teacher, paper-custom, paper-mobilenet.",
            show_default="the one that --teacher names",
        ),
    ] = None,
    teacher: TeacherName = "default",
    from_day: Annotated[int, typer.Option(min=1, help="Skip each camera's earlier days.")] = 1,
    mistakes: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Draw each space's worst mistake in this PNG."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not a table.")] = False,
    backbone_dir: BackboneDir = None,
) -> None:
    """Score a teacher or a student against true labels."""
    from rich.console import Console

    from parkstill_learning.datasets import read_datasets
    from parkstill_learning.evaluation.evaluate import evaluate, teachers_model_name

    cameras = read_datasets(data)
    evaluation, worst = evaluate(
        model or teachers_model_name(teacher), cameras, from_day, backbone_dir
    )
    if as_json:
        print(evaluation.model_dump_json(indent=2))
    else:
        Console().print(evaluation.table())
    if evaluation.trained_on:
        warn(
            f"warning: this model was trained on frames of {', '.join(evaluation.trained_on)}, "
            "so its scores there do not show how it does on an unseen lot."
        )
    if mistakes and (sheet := worst.sheet()):
        write_whole(mistakes, sheet)
    elif mistakes:
        warn("There are no mistakes to draw.")


@app.command()
def experiment(
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...", help="Two data sets, or a folder that holds cnr-ext and pklot."
        ),
    ],
    out: Annotated[
        Path, typer.Option(file_okay=False, help="Results, and the work to resume from.")
    ] = Path("experiment"),
    extra: Annotated[
        list[Path] | None, typer.Option(help="More sources, for our system alone.")
    ] = None,
    student: Annotated[
        list[str] | None, typer.Option(help=f"{_STUDENT_HELP} All, if not given.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1)] = 3,
    sweep_seeds: Annotated[
        int, typer.Option(min=0, help="Seeds for the sweeps over days and thresholds.")
    ] = 1,
    sweep_camera: Annotated[
        list[str] | None, typer.Option(help="Sweep only these cameras, such as pklot/ufpr05.")
    ] = None,
    sweep_days: Annotated[
        list[int] | None, typer.Option(min=2, max=14, help="Sweep these, not 2 to 14.")
    ] = None,
    test_every: Annotated[int, typer.Option(min=1, help="Score one test frame in N.")] = 1,
    effort: Effort = 1.0,
    paper_crops: PaperCrops = 6000,
    backbone_dir: BackboneDir = None,
) -> None:
    """Run the paper's cross-data-set protocol on its system and ours. Run it again to resume."""
    from rich.console import Console

    from parkstill_core.errors import InputError
    from parkstill_learning.experiment.plan import Size
    from parkstill_learning.experiment.report import write_report
    from parkstill_learning.experiment.runner import Experiment, both_directions
    from parkstill_learning.experiment.work_cache import WorkCache

    for name in student or ():
        check_student_name(name)
    plan = Experiment(
        both_directions(data, extra or []),
        Size(effort=effort, paper_crops=paper_crops, test_every=test_every),
        student or STUDENTS,
        seeds,
        sweep_seeds,
        sweep_camera or [],
        sweep_days or range(2, 15),
    )
    results = list(plan.run(WorkCache(out / "work"), backbone_dir))
    if not results:
        raise InputError("no camera has the 8 days that it takes to onboard and then test")
    Console().print(*write_report(plan, results, out))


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
    from parkstill_learning.system import TrainingOptions

    _train("teacher", recipe, data, out, TrainingOptions(seed, effort, paper_crops, backbone_dir))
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
    from parkstill_learning.export import export_student
    from parkstill_learning.system import TrainingOptions
    from parkstill_learning.weights import read_weights

    _train("student", recipe, data, out, TrainingOptions(seed, effort, paper_crops, backbone_dir))
    if onnx:
        write_whole(onnx, export_student(read_weights(out), backbone_dir))
    warn(f"Wrote {out}.")


def _train(kind: Kind, recipe: str, data: list[Path], out: Path, options: TrainingOptions) -> None:
    from parkstill_learning.catalogue import train_on_sources
    from parkstill_learning.datasets import read_datasets

    cameras = read_datasets(data)
    out.parent.mkdir(parents=True, exist_ok=True)  # A bad path fails before the training.
    write_whole(out, train_on_sources(kind, recipe, cameras, options).to_bytes())
