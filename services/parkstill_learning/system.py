"""The interface behind which our system and the paper's make and train their networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from parkstill_learning.datasets import LabelledCamera
from parkstill_learning.labels.sampling import Reader, crop_reader
from parkstill_learning.labels.table import LabelTable
from parkstill_learning.networks.network import Network
from parkstill_learning.weights import Kind


def plain_reader(network: Network) -> Reader:
    """Reads a frame's crops as `network` trains on them, keeping nothing."""
    crops = crop_reader(network.crop)
    return lambda frame: network.encode(crops(frame))


@dataclass(frozen=True)
class TrainingOptions:
    seed: int = 0
    effort: float = 1.0
    """Scales the length of our own recipes."""
    paper_crops: int = 6000
    """The most crops in an epoch of the paper's recipe."""
    backbone_dir: Path | None = None
    reader: Callable[[Network], Reader] = plain_reader
    untrained: bool = False
    """Whether the students given to `fine_tune` have random weights."""


class System(Protocol):
    """A teacher, its students, and the recipes that train them."""

    teacher: str
    students: tuple[str, ...]
    int8_teacher: bool
    """Whether the teacher's dense layers are exported in int8."""

    def new_network(
        self, kind: Kind, architecture: str, members: int, backbone_dir: Path | None
    ) -> Network:
        """Makes a network that is untrained, but for its pretrained backbone."""

    def train(
        self,
        kind: Kind,
        architecture: str,
        cameras: Sequence[LabelledCamera],
        options: TrainingOptions,
    ) -> Network:
        """Trains a teacher or a base student on labelled lots."""

    def fine_tune(
        self,
        student: Network,
        training: LabelTable,
        validation: LabelTable,
        options: TrainingOptions,
    ) -> str | None:
        """Trains a student on one camera's labels, or says why too few of them could be read."""
