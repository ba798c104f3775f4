"""The audit record: who changed what, who signed in, and who looked at which picture."""

import json
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, TypedDict

from pydantic import Field
from sqlalchemy import Connection, delete, insert, or_, select

from parkstill_core.text.times import format_time
from parkstill_server.auth.callers import Caller, Role
from parkstill_server.auth.redaction import redacted_json, without_secrets
from parkstill_server.auth.tables import audit
from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.fields import Page, example
from parkstill_server.sites.lots import LotFilter

_MAX_CALL = 500


class Kind(StrEnum):
    CHANGE = "change"
    PICTURE = "picture"
    SIGN_IN = "sign_in"
    FAILED_SIGN_IN = "failed_sign_in"
    SIGN_OUT = "sign_out"


@dataclass
class Act:
    """Something that a caller does, which `record` makes an entry of."""

    kind: Kind
    caller: Caller
    address: str
    what: str
    call: str
    lot: str | None = None
    camera: str | None = None
    details: dict[str, object] = field(default_factory=dict)
    parts: list[Act] = field(default_factory=list)

    def reaches(self, lot: str, camera: str | None = None, **details: object) -> None:
        """Adds an entry for a lot or camera that the call changes, and its own entry leaves out.

        Without it, a search for that lot or camera would miss the change.
        """
        self.parts.append(replace(self, lot=lot, camera=camera, details=details, parts=[]))

    def note_picture(self, captured_at: int) -> None:
        """Says when the picture was taken, and raises if the caller asked for another time.

        The entry outlasts the picture, whose id SQLite may then give to a later one.
        """
        taken = format_time(clock.moment(captured_at))
        if self.details.setdefault("captured_at", taken) != taken:
            raise NotFoundError("the picture of that time is no longer stored")

    def record(self, connection: Connection) -> None:
        key = {"via": self.caller.key} if self.caller.key else {}
        entry = insert(audit).values(
            at=clock.now(),
            kind=self.kind,
            who=self.caller.name,
            role=self.caller.role,
            address=self.address,
            what=self.what,
            call=without_secrets(self.call)[:_MAX_CALL],
        )
        subjects = [
            {"lot": act.lot, "camera": act.camera, "details": redacted_json(act.details | key)}
            for act in (*self.parts, self)
        ]
        connection.execute(entry, subjects)


@example(
    id=812,
    at="2026-03-02T08:36:00Z",
    kind="picture",
    who="night-shift",
    role="operator",
    address="192.0.2.7",
    what="Look at a frame",
    call="GET /v1/cameras/gate/frames/4031/image",
    lot="station",
    camera="gate",
    details={"captured_at": "2026-03-02T08:30:00Z"},
)
class AuditEntry(TypedDict):
    id: int
    at: datetime
    kind: Kind
    who: Annotated[str, Field(description="An account's id, `key ID` or `admin token`.")]
    role: Role
    address: str
    what: Annotated[str, Field(description="For people to read. Programs should go by `call`.")]
    call: str
    lot: str | None
    camera: str | None
    details: Annotated[
        dict[str, Any], Field(description="What was sent, less secrets and long values.")
    ]


@dataclass(frozen=True)
class Search:
    """What entries must have. A field left None asks for nothing."""

    kind: Kind | None = None
    who: str | None = None
    lot: str | None = None
    camera: str | None = None
    start: int | None = None
    end: int | None = None
    text: str | None = None


def search_record(
    connection: Connection, search: Search, visible: LotFilter, page: Page
) -> list[AuditEntry]:
    """Returns entries, newest first."""
    query = select(audit).where(visible.on(audit.c.lot))
    if search.who is not None:  # An account's id is in lower case, and a key's need not be.
        query = query.where(audit.c.who.in_([search.who, search.who.lower()]))
    for name in ("kind", "lot", "camera"):
        if (wanted := getattr(search, name)) is not None:
            query = query.where(audit.c[name] == wanted)
    if search.start is not None:
        query = query.where(audit.c.at >= search.start)
    if search.end is not None:
        query = query.where(audit.c.at < search.end)
    texts = audit.c["who", "address", "what", "call", "lot", "camera", "details"]
    for word in (search.text or "").split():
        query = query.where(or_(*(text.icontains(word, autoescape=True) for text in texts)))
    rows = connection.execute(page.of(query, audit.c.id, backwards=True)).mappings()
    return [
        {**row, "at": clock.moment(row["at"]), "details": json.loads(row["details"])}  # type: ignore[typeddict-item]
        for row in rows
    ]


def delete_old_entries(database: Database, before: int) -> bool:
    """Deletes some of the entries from before a time. Returns whether there were any."""
    with database.read() as connection:
        old = connection.scalars(select(audit.c.id).where(audit.c.at < before).limit(1000)).all()
    if old:
        with database.write() as connection:
            connection.execute(delete(audit).where(audit.c.id.in_(old)))
    return bool(old)
