"""Keeps a model from ever being shown a space whose pixels were destroyed."""

import numpy as np

from parkstill_core.inference.judge import Judge
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels
from parkstill_core.privacy.regions import Bitmap, readable_spaces
from parkstill_core.wire.status import Probabilities


class IntactJudge:
    """Judges the spaces that lie in the `intact` part of a frame. The others are unknown."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self.intact: Bitmap | None = None
        """Set it before each frame. None means all of it."""
        self._last: tuple[Layout, Bitmap, Bitmap, Layout] | None = None

    def __call__(self, frame: Pixels, layout: Layout) -> Probabilities:
        if self.intact is None or self.intact.all():
            return self.judge(frame, layout)
        readable, rest = self._readable(layout, self.intact)
        occupied = np.full(len(readable), np.nan, np.float32)
        if readable.any():
            # Not judged and then thrown away, since a judge may reuse an answer for a later frame.
            occupied[readable] = self.judge(frame, rest)
        return occupied

    def _readable(self, layout: Layout, intact: Bitmap) -> tuple[Bitmap, Layout]:
        """Which spaces are readable, and a layout of those, which a cropper knows by identity."""
        last = self._last
        if last is None or last[0] is not layout or not np.array_equal(last[1], intact):
            readable = readable_spaces(layout, intact)
            spaces = tuple(layout.spaces[at] for at in np.flatnonzero(readable))
            rest = Layout.model_construct(image_size=layout.image_size, spaces=spaces)
            last = self._last = layout, intact, readable, layout if readable.all() else rest
        return last[2], last[3]
