"""The server's answers, with the fields that the commands use.

They are dataclasses, so that a command builds a validator only for the answer that it reads.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from parkstill_core.errors import ParkstillError, first_problem

type Timestamp = str
"""ISO 8601 in UTC, kept as the server wrote it, which is how it is printed."""


@dataclass(frozen=True)
class Lot:
    id: str
    name: str
    timezone: str
    latitude: float | None
    longitude: float | None
    published: bool
    district: str | None
    placement: str
    address: str | None
    opening_hours: str | None
    charging_hours: str | None
    time_limit_minutes: int | None


@dataclass(frozen=True)
class Occupancy:
    capacity: int
    occupied: int
    empty: int
    unknown: int
    closed: int
    updated_at: Timestamp | None


@dataclass(frozen=True)
class Bucket:
    """A lot's mean occupancy over one step of its history."""

    start: datetime
    capacity: float
    occupied: float
    occupancy_rate: float | None
    coverage: float | None


@dataclass(frozen=True)
class History:
    buckets: list[Bucket]


@dataclass(frozen=True)
class ForecastStep:
    at: datetime
    occupied: float
    low: float
    high: float
    capacity: int
    is_open: bool
    chance_of_space: float | None
    past_error: float | None


@dataclass(frozen=True)
class Forecast:
    detail: str
    """What it rests on, or why there are no steps."""
    steps: list[ForecastStep]


@dataclass(frozen=True)
class Address:
    """A page or a feed that shows a published lot. The path is from the server's root."""

    name: str
    path: str


@dataclass(frozen=True)
class SpaceStatus:
    id: str
    space_id: str
    status: Literal["occupied", "empty", "unknown", "closed"]
    kind: str
    observed_at: Timestamp | None
    seen_as: list[str]


@dataclass(frozen=True)
class SharedSpace:
    id: str
    spaces: list[str]


@dataclass(frozen=True)
class Closure:
    id: int
    start: Timestamp
    end: Timestamp | None
    spaces: list[str] | None
    """None for the whole lot."""
    reason: str | None


@dataclass(frozen=True)
class Progress:
    days_labelled: int
    frames_waiting: int
    frames_labelled: int
    frames_unusable: int
    confident_occupied: int
    confident_empty: int


@dataclass(frozen=True)
class GateReport:
    passed: bool
    reason: str


@dataclass(frozen=True)
class Training:
    gate: GateReport


@dataclass(frozen=True)
class Fault:
    code: str
    detail: str


@dataclass(frozen=True)
class JobFailure:
    job: str
    reason: str
    stopped: bool


@dataclass(frozen=True)
class CameraSummary:
    id: str
    lot: str
    state: Literal["needs_layout", "onboarding", "training", "live"]
    days: int
    layout_version: int | None
    release: int | None
    last_contact_at: Timestamp | None
    layout_origin: Literal["drawn", "accepted", "found"] | None
    name: str


@dataclass(frozen=True)
class ListedCamera(CameraSummary):
    problems: list[Fault]


@dataclass(frozen=True)
class Waiting:
    detail: str
    until: Timestamp | None


@dataclass(frozen=True)
class Moved:
    since: Timestamp | None


@dataclass(frozen=True)
class CameraOverview(CameraSummary):
    serving: Literal["nothing", "teacher", "release"]
    learning: Literal["idle", "collecting", "training", "retraining"]
    progress: Progress
    last_training: Training | None
    release_training: Training | None
    faults: list[Fault]
    failing_jobs: list[JobFailure]
    set_aside: int
    dropped: int


@dataclass(frozen=True)
class LayoutVersion:
    version: int
    spaces: int


@dataclass(frozen=True)
class FoundSpace:
    id: str
    points: list[tuple[float, float]]
    doubtful: bool


@dataclass(frozen=True)
class Proposal:
    image_size: tuple[int, int] | None
    spaces: list[FoundSpace]
    informal: list[FoundSpace]
    """Places where cars stand but that look like no bay."""
    frames_seen: int
    looking: bool


@dataclass(frozen=True)
class CheckScores:
    """What spot checks show: accuracy by people's marks and, apart, the teacher's agreement."""

    marked: int
    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
    teacher_sure: int
    teacher_agreement: float | None


@dataclass(frozen=True)
class Release(CheckScores):
    number: int
    created_at: Timestamp
    current: bool
    automatic: bool
    gate_wrong: float | None
    gate_unknown: float | None


@dataclass(frozen=True)
class AccuracyRow(CheckScores):
    month: str
    light: Literal["all", "day", "night"]
    wrong: int
    cameras_marked: int
    unknown: float | None
    uptime: float | None


@dataclass(frozen=True)
class Accuracy:
    cameras: int
    cameras_checked: int
    rows: list[AccuracyRow]
    """The first is of all months and all hours."""


@dataclass(frozen=True)
class Terms:
    checks: str
    retraining: str


@dataclass(frozen=True)
class RetrainingState:
    days_gathered: int
    days_needed: int
    ended_at: Timestamp | None
    outcome: Literal["released", "refused", "cancelled", "undone"] | None
    detail: str | None


@dataclass(frozen=True)
class SpotCheckState:
    on: bool
    per_day: int
    retrain: bool
    since: Timestamp | None
    terms: Terms
    waiting: int
    disagreement: str | None
    retraining: RetrainingState | None


@dataclass(frozen=True)
class Alert:
    id: int
    at: Timestamp
    lot: str
    camera: str
    code: str
    event: Literal["raised", "recovered"]
    delivery: str
    detail: str
    acknowledged_by: str | None


@dataclass(frozen=True)
class Channel:
    id: str
    service: str
    lots: list[str] | None
    waiting: int
    failed: int


@dataclass(frozen=True)
class LotDetails:
    name: str
    timezone: str


@dataclass(frozen=True)
class PlannedLot:
    id: str
    action: Literal["add", "change", "keep"]
    changes: list[str]
    details: LotDetails


@dataclass(frozen=True)
class PlannedCamera:
    row: int
    id: str
    name: str
    lot: str
    site: str | None
    action: Literal["add", "change", "keep"]
    changes: list[str]
    started: bool
    token: str | None


@dataclass(frozen=True)
class BadRow:
    row: int
    detail: str


@dataclass(frozen=True)
class ImportPlan:
    lots: list[PlannedLot]
    cameras: list[PlannedCamera]
    problems: list[BadRow]


@dataclass(frozen=True)
class Frame:
    id: int


@dataclass(frozen=True)
class CameraPrivacy:
    blackout: list[list[tuple[float, float]]]
    covered_spaces: list[str]
    masks_all: bool
    frames: int
    whole_frames: int
    frames_to_black_out: int
    picture: Frame | None


@dataclass(frozen=True)
class Erased:
    frames: int
    crop_sheets: int
    files_left: int


@dataclass(frozen=True)
class Reader:
    id: str
    lots: list[str] | None
    created_at: Timestamp
    expires_at: Timestamp | None


@dataclass(frozen=True)
class Account:
    id: str
    name: str | None
    role: str
    lots: list[str] | None
    signs_in_with: str
    disabled: bool
    signed_in_at: Timestamp | None


@dataclass(frozen=True)
class SignIn:
    name: str
    role: str
    lots: list[str] | None


@dataclass(frozen=True)
class IssuedKey:
    """A person's new key. The server shows it only once."""

    id: str
    token: str
    expires_at: Timestamp


@dataclass(frozen=True)
class AuditEntry:
    at: Timestamp
    kind: str
    who: str
    what: str
    call: str
    lot: str | None
    camera: str | None
    details: dict[str, object]


@dataclass(frozen=True)
class IssuedToken:
    """A camera's new token or a reader's new key. The server shows it only once."""

    token: str


def decode[T](kind: type[T], answer: object) -> T:
    """Converts parsed JSON to `kind`. Fields that a newer server has added are ignored."""
    try:
        return TypeAdapter(kind).validate_python(answer)
    except ValidationError as error:
        raise ParkstillError(
            f"cannot read the server's answer ({first_problem(error)}): "
            "use the same version of Parkstill as the server"
        ) from error
