"""The route that reads the audit record. None changes it."""

from datetime import UTC
from typing import Annotated

from fastapi import APIRouter, Query, Response

from parkstill_core.errors import TooLargeError
from parkstill_core.text.times import parse_time, to_utc
from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import ADMIN, VisibleLots
from parkstill_server.api.parameters import AFTER, Limit
from parkstill_server.auth.audit import AuditEntry, Kind, Search, search_record
from parkstill_server.base import clock
from parkstill_server.base.fields import Id, Name, Page

router = APIRouter(prefix="/v1/audit", tags=["Access"], dependencies=[ADMIN])

MAX_CSV_ROWS = 100_000
When = Annotated[str | None, Query(description="ISO 8601. With no offset, UTC.")]


@router.get("", response_model=list[AuditEntry], responses=ALSO_CSV)
def audit(
    backend: BackendDep,
    reply: Reply,
    visible: VisibleLots,
    kind: Kind | None = None,
    who: Name | None = None,
    lot: Id | None = None,
    camera: Id | None = None,
    start: When = None,
    end: When = None,
    q: Annotated[Name | None, Query(description="Words, each anywhere in the entry.")] = None,
    after: Annotated[int | None, Query(ge=1, lt=2**63, description=AFTER)] = None,
    limit: Limit = 1000,
) -> Response:
    """Returns changes, sign-ins and looks at pictures, newest first."""
    search = Search(kind, who, lot, camera, _instant(start), _instant(end), q)
    page = Page(limit=MAX_CSV_ROWS + 1) if reply.is_csv else Page(after, limit)
    with backend.database.read() as connection:
        rows = search_record(connection, search, visible, page)
    if len(rows) > MAX_CSV_ROWS:
        raise TooLargeError(f"that is over {MAX_CSV_ROWS:,} entries: give a start and an end")
    return reply.table("audit", AuditEntry, rows, page)


def _instant(text: str | None) -> int | None:
    return clock.instant(to_utc(parse_time(text), UTC)) if text else None
