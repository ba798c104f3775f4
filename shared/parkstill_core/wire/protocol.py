"""The JSON that the agent and the server exchange, defined once for both."""

from datetime import timedelta
from enum import StrEnum
from typing import Annotated

from pydantic import BaseModel, Field

from parkstill_core.layouts.layout import Layout

# A frame or report dated further ahead of the server's clock is refused.
MAX_CLOCK_AHEAD = timedelta(minutes=2)
MAX_REPORTS_PER_REQUEST = 1000
MAX_CSV_BYTES = 8 * 2**20

# A fault's detail says this of darkness. Agents of the first release also say "black or covered".
TOO_DARK = "too dark to read"

Count = Annotated[int, Field(ge=0, lt=2**31)]


class CameraState(StrEnum):
    NEEDS_LAYOUT = "needs_layout"
    ONBOARDING = "onboarding"
    TRAINING = "training"
    LIVE = "live"


class Assignment(BaseModel):
    """What an agent should be doing. It sends frames in every state but `live`."""

    state: CameraState
    timezone: str
    layout_version: int | None
    model_sha256: str | None


class VersionedLayout(Layout):
    version: int


class Fault(BaseModel):
    code: str = Field(pattern=r"^[a-z_]{1,32}$", examples=["moved"])
    detail: str = Field(max_length=500, pattern=r"^[^\x00]*$")

    @property
    def is_darkness(self) -> bool:
        """True for an unlit lot, and for a black cover, which no picture tells from one."""
        is_of_view = self.code in ("blind", "obscured")
        return is_of_view and (TOO_DARK in self.detail or "black or covered" in self.detail)


class AgentHealth(BaseModel):
    """An agent's present faults and losses, sent when they change."""

    faults: list[Fault] = Field(default=[], max_length=16)
    set_aside: Count = Field(default=0, description="Items that the server refused for good.")
    dropped: Count = Field(default=0, description="Items lost because the outbox was full.")
