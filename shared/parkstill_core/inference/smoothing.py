"""Steady answers: each space's belief, carried from frame to frame."""

import math
from datetime import datetime

import numpy as np

from parkstill_core.wire.status import Probabilities

# A belief fades over about this time. A longer one cuts more false changes, but misses real ones.
STAY_SECONDS = 45 * 60.0
# Frames closer together than this share their mistakes, so together they count as one.
LOOK_SECONDS = 20.0
# However sure the student is, one look is worth at most these log-odds.
MAX_EVIDENCE = 4.0


class Smoother:
    """The forward pass of a two-state Markov chain in continuous time, for one layout.

    At a frame a second it takes many frames to turn a belief. After half an hour one clear
    frame does, and a doubtful one does not.
    """

    def __init__(self, stay_seconds: float = STAY_SECONDS, saved: bytes = b"") -> None:
        self._stay_seconds = stay_seconds
        state = np.frombuffer(saved) if saved else np.array([-math.inf, 0])
        self._at = float(state[0])
        self._belief = state[1:]  # From -1, surely empty, to 1, surely occupied.

    def update(self, occupied: Probabilities, at: datetime) -> Probabilities:
        """Takes in a frame's answers. An unknown space stays unknown, and its belief fades."""
        seconds = abs(at.timestamp() - self._at)
        self._at = at.timestamp()
        prior = self._belief * math.exp(-2 * max(seconds, 1e-3) / self._stay_seconds)
        # Half the log-odds of a chance p is artanh(2p - 1).
        most = math.tanh(MAX_EVIDENCE / 2)
        evidence = np.arctanh(np.nan_to_num(2.0 * occupied - 1).clip(-most, most))
        self._belief = np.tanh(np.arctanh(prior) + min(seconds / LOOK_SECONDS, 1) * evidence)
        return np.where(np.isnan(occupied), np.nan, (1 + self._belief) / 2).astype(np.float32)

    def save(self) -> bytes:
        return np.append(self._at, self._belief).tobytes()
