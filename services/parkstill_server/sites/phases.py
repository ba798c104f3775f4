"""Where a camera is in its life cycle: what serves it, and apart from that, what it is learning."""

from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import func

from parkstill_core.wire.protocol import CameraState
from parkstill_server.sites.tables import cameras


class Serving(StrEnum):
    """What judges a camera's frames."""

    NOTHING = "nothing"
    TEACHER = "teacher"
    RELEASE = "release"


class Learning(StrEnum):
    """What is being done towards a camera's next student."""

    IDLE = "idle"
    COLLECTING = "collecting"
    """Labelled days are being gathered: frames or, while a release serves, crops."""
    TRAINING = "training"
    """A training is due or running, because there are enough days."""
    RETRAINING = "retraining"
    """A training is due or running, because an operator asked for it."""


class Phase(NamedTuple):
    """One step of the life cycle. Only the pairs in `_STORED` exist."""

    serving: Serving
    learning: Learning

    @staticmethod
    def from_columns(state: str, retraining_from: str | None) -> Phase:
        """Reads the phase from a camera's row."""
        return _PHASES[state, retraining_from]

    @property
    def columns(self) -> tuple[CameraState, CameraState | None]:
        """The values of `state` and `retraining_from` that store this phase."""
        return _STORED[self]

    @property
    def state(self) -> CameraState:
        """The one word that operators are shown, in which any training comes first."""
        return self.columns[0]

    @property
    def is_training(self) -> bool:
        """Whether a training is due or running."""
        return self.learning in (Learning.TRAINING, Learning.RETRAINING)

    @property
    def agent_state(self) -> CameraState:
        """The state that the agent is told. It sends frames in every state but `live`."""
        return CameraState.LIVE if self.serving is Serving.RELEASE else self.state


NEEDS_LAYOUT = Phase(Serving.NOTHING, Learning.IDLE)
ONBOARDING = Phase(Serving.TEACHER, Learning.COLLECTING)
TRAINING = Phase(Serving.TEACHER, Learning.TRAINING)
LIVE = Phase(Serving.RELEASE, Learning.IDLE)

_STORED: dict[Phase, tuple[CameraState, CameraState | None]] = {
    NEEDS_LAYOUT: (CameraState.NEEDS_LAYOUT, None),
    ONBOARDING: (CameraState.ONBOARDING, None),
    TRAINING: (CameraState.TRAINING, None),
    LIVE: (CameraState.LIVE, None),
    Phase(Serving.TEACHER, Learning.RETRAINING): (CameraState.TRAINING, CameraState.ONBOARDING),
    Phase(Serving.RELEASE, Learning.RETRAINING): (CameraState.TRAINING, CameraState.LIVE),
}
_PHASES: dict[tuple[str, str | None], Phase] = {stored: phase for phase, stored in _STORED.items()}

# The same questions as conditions, for queries over many cameras.
SERVES_RELEASE = func.coalesce(cameras.c.retraining_from, cameras.c.state) == CameraState.LIVE
IS_TRAINING = cameras.c.state == CameraState.TRAINING
