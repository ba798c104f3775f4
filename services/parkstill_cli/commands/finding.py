"""`parkstill layout find`, and the command that trains its model."""

from pathlib import Path
from typing import Annotated

import typer

from parkstill_cli.commands.learning import BackboneDir, Data, Effort, Frames, Seed
from parkstill_core.errors import InputError
from parkstill_core.files import write_whole
from parkstill_core.text.console import warn

app = typer.Typer(help="The finder, which finds a camera's spaces.", no_args_is_help=True)


def find(
    frames: Frames,
    annotate: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also draw the spaces in this picture.")
    ] = None,
    informal: Annotated[
        bool, typer.Option("--informal", help="Count the places that look like no bay, too.")
    ] = False,
    model: Annotated[
        Path | None,
        typer.Option(help="A file from `finder train`.", show_default="the shipped finder"),
    ] = None,
    backbone_dir: BackboneDir = None,
) -> None:
    """Find the parking spaces in a camera's frames, and print them as a layout."""
    from parkstill_core.media.annotation import save_picture
    from parkstill_core.media.footage import is_image
    from parkstill_learning.finding.drawing import draw_proposal
    from parkstill_learning.finding.finder import load_finder
    from parkstill_learning.finding.footage import choose_shots, find_in_shots

    # Whatever can be refused is refused before the minute of finding.
    if annotate and not is_image(annotate):
        raise InputError(f"{annotate} must end in .jpg, .png, .webp or .bmp")
    if annotate and annotate.resolve().is_relative_to(frames.resolve()):
        raise InputError(f"{annotate} would overwrite a frame or be read as one: write elsewhere")
    shots = choose_shots(frames)
    proposal, fullest = find_in_shots(shots, load_finder(model, backbone_dir=backbone_dir))
    if annotate:
        save_picture(annotate, draw_proposal(fullest.pixels(), proposal))
    offered = [place.id for place in proposal.informal]
    if offered and not informal:
        warn(
            f"Left out, since cars stand there but they look like no bay: {', '.join(offered)}. "
            "Add --informal to count them."
        )
    layout = proposal.layout(offered if informal else ())
    print(layout.model_dump_json())
    doubtful = ", ".join(space.id for space in proposal.spaces if space.doubtful) or "none"
    warn(
        f"Spaces found: {len(layout.spaces)}. Frames used: {proposal.frames}. Doubtful: {doubtful}."
    )


@app.command()
def train(
    data: Data,
    out: Annotated[Path, typer.Option(dir_okay=False)] = Path("finder.safetensors"),
    seed: Seed = 0,
    effort: Effort = 1.0,
    backbone_dir: BackboneDir = None,
) -> None:
    """Train a finder on labelled lots whose spaces are outlined on the ground."""
    from parkstill_learning.datasets import read_datasets
    from parkstill_learning.finding.training import train_finder

    cameras = read_datasets(data)
    out.parent.mkdir(parents=True, exist_ok=True)  # A bad path fails before the training.
    write_whole(out, train_finder(cameras, seed, effort, backbone_dir).to_bytes())
    warn(f"Wrote {out}. Use it with `parkstill layout find --model {out}`.")
