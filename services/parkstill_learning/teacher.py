"""The teacher, run by ONNX Runtime. Only its first use on a machine needs torch."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from parkstill_core.errors import InputError, ModelError
from parkstill_core.inference.cropping import Cropper
from parkstill_core.inference.judge import Judge
from parkstill_core.inference.reuse import ReusingJudge
from parkstill_core.inference.student import INPUT_NAME, OUTPUT_NAME
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels
from parkstill_core.wire.status import Probabilities
from parkstill_learning.graph_cache import open_graph
from parkstill_learning.labels.outlines import drawn_as_boxes
from parkstill_learning.names import TEACHERS
from parkstill_learning.weights import WeightsCard, read_weights, shipped_path

# Larger batches fall out of the processor's cache, and are slower for each crop.
BATCH = 12
# Under this mean grey level a crop is mostly noise, which a network can be sure of by chance.
_DARK = 12
# Part of a cached file's name. Raise it when the same weights would be exported differently.
_EXPORT_VERSION = 1


class Teacher:
    def __init__(self, card: WeightsCard, session: InferenceSession) -> None:
        self.card = card
        self._session = session
        self._cropper: Cropper | None = None

    def predict(self, crops_nhwc: Pixels, boxed: NDArray[np.bool_]) -> Probabilities:
        """Judges crops. `boxed` says which are of spaces drawn as boxes."""
        answers = np.empty((len(crops_nhwc), 2), np.float32)
        for first in range(0, len(crops_nhwc), BATCH):
            batch = crops_nhwc[first : first + BATCH]
            (answer,) = self._session.run([OUTPUT_NAME], {INPUT_NAME: batch})
            # The paper's teacher has one answer, however a space was drawn.
            answers[first : first + BATCH] = answer.reshape(len(batch), -1)
        occupied = np.where(boxed, answers[:, 1], answers[:, 0])
        dark = crops_nhwc[:, ::5, ::5].mean(axis=(1, 2, 3)) < _DARK
        return np.where(dark, occupied.clip(0.4, 0.6), occupied)

    def crop(self, frame: Pixels, layout: Layout) -> Pixels:
        cropper = self._cropper
        if cropper is None or cropper.layout != layout:
            cropper = self._cropper = Cropper(layout, self.card.crop)
        return cropper.crop(frame)

    def judge(self, frame: Pixels, layout: Layout) -> Probabilities:
        """Judges the frame on its own."""
        return self.predict(self.crop(frame, layout), drawn_as_boxes(layout))

    def for_camera(self) -> Judge:
        """A judge for one camera's frames, roughly in order, that skips unchanged spaces."""
        return ReusingJudge(self.crop, self._judge_some)

    def _judge_some(self, frame: Pixels, layout: Layout, which: NDArray[np.bool_]) -> Probabilities:
        return self.predict(self.crop(frame, layout)[which], drawn_as_boxes(layout)[which])


def load_teacher(
    name: str = "default",
    *,
    backbone_dir: Path | None = None,
    threads: int = 0,
    cache_dir: Path | None = None,
) -> Teacher:
    """Opens one of `TEACHERS`, or a file from `parkstill teacher train`."""
    path = shipped_path("teacher", name) if name in TEACHERS else Path(name)
    if not path.is_file():
        raise InputError(
            f"there is no teacher called {name!r}: choose {' or '.join(TEACHERS)}, "
            "or give the path of a trained one"
        )
    weights = read_weights(path)
    if weights.card.kind != "teacher":
        raise ModelError(f"{path} holds a {weights.card.kind}, not a teacher")

    def export() -> bytes:
        from parkstill_learning.export import export_teacher

        return export_teacher(weights, backbone_dir)

    graph = f"teacher-{weights.digest}-v{_EXPORT_VERSION}"
    return Teacher(weights.card, open_graph(graph, export, threads, cache_dir))
