"""What an operator is told when agreement falls, and when a retraining ends."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from parkstill_server.base import clock
from parkstill_server.sites.phases import SERVES_RELEASE
from parkstill_server.sites.tables import cameras, releases
from parkstill_server.spot_checks.tables import Outcome, check_states, retrainings

_RELEASE_SHOWN = clock.DAY
_WITHHELD = "its student is often wrong, so its spaces are unknown until it recovers or is replaced"


def check_problems(
    connection: Connection, lot_ids: Sequence[str] | None
) -> Iterator[tuple[str, str, str, str]]:
    """Yields the lot, camera, code and detail of each problem, for those lots or for all."""
    # A rollback ends it at once, without waiting for the next review.
    has_fallen = check_states.c.disagreement.is_not(None) & SERVES_RELEASE
    has_fallen &= check_states.c.release == cameras.c.release
    is_fresh = retrainings.c.ended_at > clock.now() - _RELEASE_SHOWN
    is_fresh &= retrainings.c.outcome.in_([Outcome.RELEASED, Outcome.UNDONE])
    serving = (releases.c.camera_pk == cameras.c.pk) & (releases.c.number == cameras.c.release)
    is_withheld = SERVES_RELEASE & (cameras.c.withheld_model == releases.c.sha256)
    query = (
        select(*cameras.c["lot_id", "id"], *check_states.c["disagreement", "may_retrain"])
        .add_columns(*retrainings.c["started_at", "outcome", "detail"])
        .add_columns(has_fallen.label("has_fallen"), is_fresh.label("is_fresh"))
        .add_columns((retrainings.c.release == cameras.c.release).label("is_same_release"))
        .add_columns(is_withheld.label("is_withheld"))
        .join_from(check_states, cameras)
        .join(releases, serving)
        .outerjoin(retrainings, retrainings.c.camera_pk == cameras.c.pk)
        .where(has_fallen | is_fresh | is_withheld, cameras.c.deleted_at.is_(None))
        .order_by(cameras.c.id)
    )
    if lot_ids is not None:
        query = query.where(cameras.c.lot_id.in_(lot_ids))
    for row in connection.execute(query).all():
        if row.has_fallen:
            yield row.lot_id, row.id, "agreement_fell", f"{row.disagreement}: {_next_step(row)}"
            if row.outcome == Outcome.REFUSED and row.is_same_release:
                yield row.lot_id, row.id, "retraining_refused", row.detail
        if row.is_withheld:
            yield row.lot_id, row.id, "withheld", f"{_WITHHELD}: {_next_step(row)}"
        if row.is_fresh:
            yield row.lot_id, row.id, "retrained", row.detail


def _next_step(row: Row[*tuple[Any, ...]]) -> str:
    if not row.may_retrain:
        return "allow retraining in its spot checks, or have it learn afresh"
    if row.started_at and not row.outcome:
        return "crops are being gathered for a new student"
    return "it retrains again after a pause, unless you have it learn afresh"
