"""The JSON that the agent and the server exchange, defined once for both."""

import hashlib
import json
import struct
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Annotated

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from pydantic_core import from_json

from parkstill_core.layouts.layout import Layout
from parkstill_core.wire.crops import CropRequest
from parkstill_core.wire.privacy import Privacy

# A frame or report dated further ahead of the server's clock is refused.
MAX_CLOCK_AHEAD = timedelta(minutes=2)
MAX_REPORTS_PER_REQUEST = 1000
MAX_CSV_BYTES = 8 * 2**20
# How long a fault shows after a frame or report was set aside or dropped.
LOSS_SHOWN = timedelta(days=1)

AGENT_HEADER = "Parkstill-Agent"
"""On a poll: `RUN@HOST`, by which the server tells two agents on one token apart."""
LAYOUT_HEADER = "Parkstill-Layout"
"""On reports: the digest of the polygons that they were made for."""
SINCE_HEADER = "Parkstill-Since"
"""On reports that leave spaces out: the time of the report that they build on.

That is the first one's own time if it is whole. The answer is 409 if the server cannot follow.
"""
TIME_HEADER = "Parkstill-Time"
"""On an assignment: the server's clock in Unix milliseconds. A proxy may rewrite `Date`."""
REFUSED_HEADER = "Parkstill-Refused"
"""On a refusal that is the server's own, and that sending the same again cannot change."""

# A fault's detail says this of darkness. Agents of the first release may say "black or covered".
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
    # The first release's server gives neither of these.
    camera_key: str | None = Field(
        default=None, description="Differs for a camera that was added again under the same id."
    )
    layout_digest: str | None = Field(
        default=None, description="Names the polygons, since a version's number can be reused."
    )
    crops: CropRequest | None = Field(
        default=None, description="Null unless the camera is live, with spot checks on."
    )
    withheld_model: str | None = Field(
        default=None,
        description="While the student with this SHA-256 runs, every space is reported as unknown.",
    )
    privacy: Privacy = Privacy()


class VersionedLayout(Layout):
    version: int


class LayoutView(BaseModel):
    """The view of the camera that a layout belongs to."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    since: int = Field(description="The first layout version that was drawn on this view.")
    reference: bytes | None = Field(
        description="Its edges at thumbnail size. Null if the next clear frame is to give them."
    )


def layout_digest(document: str) -> str:
    """Digests a layout's JSON: its picture's size, and each space's id and corners, in order."""
    layout = from_json(document)
    spaces = layout["spaces"]
    sizes = [layout["image_size"], [(space["id"], len(space["points"])) for space in spaces]]
    # As bytes, since writing them as text is slow, and a server that starts digests every layout.
    numbers = [number for space in spaces for point in space["points"] for number in point]
    corners = struct.pack(f"<{len(numbers)}d", *numbers)
    return hashlib.sha256(json.dumps(sizes).encode() + corners).hexdigest()[:16]


class ClosedSpaces(BaseModel):
    spaces: list[str]
    start: AwareDatetime
    end: AwareDatetime | None


class Closures(BaseModel):
    """When a camera's spaces are closed, for an agent that publishes statuses itself."""

    closures: list[ClosedSpaces] = []

    def closed_at(self, at: datetime) -> set[str]:
        return {
            space_id
            for closure in self.closures
            if closure.start <= at and (closure.end is None or at < closure.end)
            for space_id in closure.spaces
        }


class Fault(BaseModel):
    code: str = Field(pattern=r"^[a-z_]{1,32}$", examples=["moved"])
    detail: str = Field(max_length=500, pattern=r"^[^\x00]*$")

    @property
    def is_darkness(self) -> bool:
        """True for an unlit lot, and for a black cover, which looks the same."""
        is_of_view = self.code in ("blind", "obscured")
        return is_of_view and (TOO_DARK in self.detail or "black or covered" in self.detail)


class AgentHealth(BaseModel):
    """An agent's present faults and losses, sent when they change."""

    faults: list[Fault] = Field(default=[], max_length=16)
    set_aside: Count = Field(default=0, description="Items that the server refused for good.")
    dropped: Count = Field(default=0, description="Items lost because the outbox was full.")
