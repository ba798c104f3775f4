"""The paper's study of its squeeze-and-excite blocks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from parkstill_core.errors import InputError
from parkstill_pads.detector import PadDetector
from parkstill_pads.training.evaluation import score
from parkstill_pads.training.export import export_pad
from parkstill_pads.training.fitting import train
from parkstill_pads.training.labels import Label
from parkstill_pads.training.networks import PadNetwork, PaperNetwork, SmallUnet, count_as_paper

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
    """Trains and scores the paper's five networks and ours on the same crops, a row for each."""
    if shared := {label.flight for label in training} & {label.flight for label in test}:
        raise InputError(f"{min(shared)} is both trained and scored on: hold out whole flights")
    builders: dict[str, Callable[[], PadNetwork]] = {"default": SmallUnet}
    builders |= {name: partial(PaperNetwork, kept) for name, kept in ABLATIONS.items()}
    for name, build in builders.items():
        network = train(build, training, steps, seed)
        row = {"network": name, "parameters": f"{count_as_paper(network):,}"}  # Export merges some.
        yield row | score(PadDetector(export_pad(network)), test).row()
