"""Finding and locking cameras, and the changes that are no step of their life cycle."""

import json
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Any, NamedTuple, Self
from zoneinfo import ZoneInfo

from pydantic import Field, TypeAdapter
from sqlalchemy import Connection, Update, bindparam, func, select, update

from parkstill_core.layouts.layout import Area
from parkstill_core.wire.crops import CropRequest
from parkstill_core.wire.privacy import Privacy
from parkstill_server.base import clock
from parkstill_server.base.errors import NotFoundError
from parkstill_server.sites.phases import Phase, Serving
from parkstill_server.sites.tables import cameras, lots, releases

PICTURE_AWAITED = clock.HOUR
_AREAS = TypeAdapter(list[Area])
# One day at least must be left to validate on, and all must fit in the frames' retention.
Days = Annotated[int, Field(ge=2, le=45)]
USUAL_DAYS = 7
DISPLAY_NAME = func.coalesce(cameras.c.name, cameras.c.id).label("name")


class Origin(StrEnum):
    """Where a camera's layout came from."""

    DRAWN = "drawn"
    """An operator drew, edited or imported it."""
    ACCEPTED = "accepted"
    """It was found, and an operator accepted it."""
    FOUND = "found"
    """It was found and adopted, and nobody has checked it."""


class Camera(NamedTuple):
    """A camera as it was when it was read."""

    pk: int
    id: str
    lot_id: str
    days: int
    layout_version: int | None
    release: int | None
    onboarding_since: int
    checks_per_day: int | None
    gathering_until: int | None
    withheld_model: str | None
    timezone: str
    model_sha256: str | None
    added_at: int | None
    agent: str | None
    layout_origin: str | None
    blackout: str | None
    erased_periods: str | None
    picture_asked_at: int | None
    finding_ended: bool
    phase: Phase

    @classmethod
    def of_row(cls, row: Sequence[Any]) -> Self:
        """Builds a camera from the columns of `CAMERAS`."""
        *fields, state, retraining_from = row
        return cls._make([*fields, Phase.from_columns(state, retraining_from)])

    @property
    def runs_student(self) -> bool:
        """Whether a release serves the camera, as it does while a live camera retrains."""
        return self.phase.serving is Serving.RELEASE

    @property
    def is_gathering(self) -> bool:
        """Whether it is to send crops for a new student. That ends on time with no worker too."""
        return clock.now() < (self.gathering_until or 0)

    @property
    def is_withheld(self) -> bool:
        """Whether its student's answers are reported as unknown."""
        return self.runs_student and self.withheld_model == self.model_sha256

    @property
    def crop_request(self) -> CropRequest | None:
        """The crops that it may send. None unless it is live, with spot checks on."""
        if not (self.checks_per_day and self.runs_student):
            return None
        return CropRequest(
            seed=f"{self.pk}-{self.added_at}",
            checks_per_day=self.checks_per_day,
            for_training=self.is_gathering,
        )

    @property
    def has_checked_layout(self) -> bool:
        """Whether an operator has drawn or accepted its spaces. Found ones never replace those."""
        return self.layout_origin in (Origin.DRAWN, Origin.ACCEPTED)

    @property
    def wants_samples(self) -> bool:
        """Whether its found spaces are still being improved, which takes a few whole frames."""
        is_finding = self.release is None and not self.finding_ended
        return self.layout_origin == Origin.FOUND and is_finding

    @property
    def masks_all(self) -> bool:
        return self.layout_version is not None and not self.wants_samples

    @property
    def blackout_areas(self) -> list[Area]:
        return _AREAS.validate_json(self.blackout) if self.blackout else []

    @property
    def picture_request(self) -> int | None:
        """When a fresh picture was asked for, while the request is open."""
        at = self.picture_asked_at
        return at if at and clock.now() - at < PICTURE_AWAITED else None

    @property
    def privacy(self) -> Privacy:
        return Privacy(
            blackout=self.blackout_areas,
            erased=json.loads(self.erased_periods or "[]"),
            wants_samples=self.wants_samples,
            picture_request=self.picture_request,
        )

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


CAMERAS = (
    select(
        *cameras.c["pk", "id", "lot_id", "days", "layout_version", "release", "onboarding_since"],
        *cameras.c["checks_per_day", "gathering_until", "withheld_model"],
        lots.c.timezone,
        releases.c.sha256,
        *cameras.c["added_at", "agent", "layout_origin"],
        *cameras.c["blackout", "erased_periods", "picture_asked_at", "finding_ended"],
        *cameras.c["state", "retraining_from"],
    )
    .join_from(cameras, lots)
    .outerjoin(
        releases, (releases.c.camera_pk == cameras.c.pk) & (releases.c.number == cameras.c.release)
    )
    .where(cameras.c.deleted_at.is_(None))
)
_CONTACT = (
    update(cameras)
    .where(cameras.c.pk.in_(bindparam("pks")))
    .values(last_contact_at=bindparam("now"))
)


def get_camera(connection: Connection, camera_id: str) -> Camera:
    row = connection.execute(CAMERAS.where(cameras.c.id == camera_id)).first()
    if row is None:
        raise NotFoundError(f"there is no camera {camera_id!r}")
    return Camera.of_row(row)


def camera_by_pk(connection: Connection, camera_pk: int) -> Camera:
    row = connection.execute(CAMERAS.where(cameras.c.pk == camera_pk)).first()
    if row is None:
        raise NotFoundError("the camera was deleted")
    return Camera.of_row(row)


def lock_camera(connection: Connection, camera_pk: int) -> Camera:
    """Locks the camera, and returns it as it is now.

    Whatever changes a camera or its data takes this lock first.
    """
    connection.execute(
        select(cameras.c.pk).where(cameras.c.pk == camera_pk).with_for_update(key_share=True)
    )
    return camera_by_pk(connection, camera_pk)


def set_days(connection: Connection, camera_pk: int, days: int) -> None:
    """Sets how many days the camera learns from, and has its progress reviewed at once."""
    connection.execute(_update(camera_pk).values(days=days, review_at=clock.now()))


def rename_camera(connection: Connection, camera_pk: int, name: str | None) -> None:
    """Sets the name that people see. With None, the camera goes by its id."""
    connection.execute(_update(camera_pk).values(name=name))


def schedule_review(connection: Connection, camera_pk: int, at: int | None) -> None:
    """Sets when to review the camera's progress if no frame comes first. None means never."""
    connection.execute(_update(camera_pk).values(review_at=at))


def schedule_finding(connection: Connection, camera_pk: int, at: int | None) -> None:
    """Sets when to go on finding the camera's spaces if no frame comes first. None means never."""
    connection.execute(_update(camera_pk).values(find_at=at))


def schedule_checking(connection: Connection, camera_pk: int, at: int | None) -> None:
    """Sets when to review the camera's spot checks if no crop comes first. None means never."""
    connection.execute(_update(camera_pk).values(check_at=at))


def set_checks_per_day(connection: Connection, camera_pk: int, per_day: int | None) -> None:
    """Sets how many spot checks the camera sends. None turns them off."""
    connection.execute(_update(camera_pk).values(checks_per_day=per_day, check_at=clock.now()))


def set_gathering(connection: Connection, camera_pk: int, until: int | None) -> None:
    """Sets until when the camera sends crops for a new student."""
    connection.execute(_update(camera_pk).values(gathering_until=until))


def withhold_model(connection: Connection, camera_pk: int, sha256: str | None) -> None:
    """Names the student whose answers are to be reported as unknown, if any."""
    connection.execute(_update(camera_pk).values(withheld_model=sha256))


def unchecked_cameras(connection: Connection, lot_id: str) -> list[str]:
    """Returns the ids of the lot's cameras whose spaces were found, and not checked."""
    query = select(cameras.c.id).where(
        cameras.c.lot_id == lot_id,
        cameras.c.layout_origin == Origin.FOUND,
        cameras.c.deleted_at.is_(None),
    )
    return list(connection.scalars(query.order_by(cameras.c.id)))


def record_contact(connection: Connection, camera_pks: Sequence[int]) -> None:
    """Records that these cameras were heard from just now."""
    connection.execute(_CONTACT, {"pks": camera_pks, "now": clock.now()})


def _update(camera_pk: int) -> Update:
    return update(cameras).where(cameras.c.pk == camera_pk)
