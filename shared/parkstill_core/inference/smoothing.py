"""Steady answers: each space's belief, carried from frame to frame."""

import math
from datetime import datetime

import numpy as np

from parkstill_core.wire.status import FIRM, Probabilities, is_firm

# A belief fades over about this time. A longer one cuts more false changes, but misses real ones.
STAY_SECONDS = 45 * 60.0
# Frames closer together than this share their mistakes, so together they count as one.
LOOK_SECONDS = 20.0
# However sure the student is, one look is worth at most these log-odds.
MAX_EVIDENCE = 4.0


class Smoother:
    """The forward pass of a two-state Markov chain in continuous time, for one layout.

    At a frame a second it takes many frames to turn a belief, and after half an hour one does.
    A doubtful look adds nothing, so under doubt a firm belief fades to unknown in ten minutes.
    """

    def __init__(self, stay_seconds: float = STAY_SECONDS, saved: bytes = b"") -> None:
        self._stay_seconds = stay_seconds
        state = np.frombuffer(saved) if saved else np.array([-math.inf, 0, 0])
        self._at = float(state[0])
        # Both run from -1, empty, to 1, occupied. What was last shown is 0 for unknown.
        self._belief, self._shown = state[1:].reshape(2, -1)

    def update(self, occupied: Probabilities, at: datetime) -> Probabilities:
        """Takes in a frame's answers. A hidden space stays unknown, and its belief fades."""
        seconds = abs(at.timestamp() - self._at)
        self._at = at.timestamp()
        prior = self._belief * math.exp(-2 * max(seconds, 1e-3) / self._stay_seconds)
        # Half the log-odds of a chance p is artanh(2p - 1).
        most = math.tanh(MAX_EVIDENCE / 2)
        look = np.where(is_firm(occupied), 2.0 * occupied - 1, 0).clip(-most, most)
        weight = min(seconds / LOOK_SECONDS, 1)
        belief = self._belief = np.tanh(np.arctanh(prior) + weight * np.arctanh(look))
        # While clear looks turn a belief, its space goes from one status straight to the other.
        side = np.sign(belief)
        is_held = (look != 0) & ((side == np.sign(look)) | (side == self._shown))
        lean = side * np.maximum(abs(belief), is_held * (2 * FIRM - 1))
        chances = np.asarray(np.where(np.isnan(occupied), np.nan, (1 + lean) / 2), np.float32)
        self._shown = side * is_firm(chances)
        return chances

    def save(self) -> bytes:
        return np.concatenate([[self._at], self._belief, self._shown]).tobytes()
