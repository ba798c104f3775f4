"""The one object that says who is calling, and what they may do."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.lots import LotFilter


class Role(StrEnum):
    ADMIN = "admin"
    OPERATOR = "operator"
    PLANNER = "planner"
    READER = "reader"
    """A program's key. It may do what a planner may."""
    CAMERA = "camera"
    BARRIER = "barrier"
    """A lot's token for its counts. It can send them, and do nothing else."""
    PUBLIC = "public"
    """A caller with no key."""


@dataclass(frozen=True)
class Caller:
    role: Role
    name: str
    """As the audit record gives it. Only an account's name has no space, so none can be faked."""
    lots: frozenset[str] | None = None
    """The lots that they are limited to. None means all."""
    camera: Camera | None = None
    account_pk: int | None = None
    key: str | None = None
    """The name of the personal key that a person called with."""

    @property
    def visible_lots(self) -> LotFilter:
        return LotFilter(self.lots, only_published=self.role is Role.PUBLIC)

    def has_lot(self, lot_id: str | None) -> bool:
        return self.lots is None or lot_id in self.lots


ADMIN_TOKEN_HOLDER = Caller(Role.ADMIN, "admin token")
PUBLIC = Caller(Role.PUBLIC, "no key")


def lot_limit(stored: Iterable[str] | None) -> frozenset[str] | None:
    """Reads a stored list of lots. An empty one allows none, and only null allows all."""
    return None if stored is None else frozenset(stored)
