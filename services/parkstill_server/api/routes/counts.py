"""Routes for barrier counts."""

import asyncio
from functools import partial

from fastapi import APIRouter, Request
from pydantic import BaseModel

from parkstill_core.wire.count_csv import Count, read_counts
from parkstill_server.api.bodies import documented_body, parse_csv_body
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.gate import ActDep
from parkstill_server.api.guards import OPERATOR, OPERATOR_OR_BARRIER
from parkstill_server.api.routes.keys import Issued
from parkstill_server.auth import tokens
from parkstill_server.base.fields import Id
from parkstill_server.occupancy.buckets import check_range, instant_of
from parkstill_server.occupancy.count_intake import CountsTaken, delete_counts, store_counts
from parkstill_server.sites.lots import Lot, get_lot

router = APIRouter(prefix="/v1/lots/{lot_id}/counts", tags=["Counts"])

_ALL_DAYS = 231 * 366


class Deleted(BaseModel):
    deleted: int


@router.post(
    "",
    dependencies=[OPERATOR_OR_BARRIER],
    summary="Import counts",
    openapi_extra=documented_body("text/csv"),
)
async def post_counts(
    request: Request, backend: BackendDep, act: ActDep, lot_id: Id
) -> CountsTaken:
    """Stores a CSV of `observed_at,occupied,capacity`, whole or not at all.

    It is for a lot with no camera. Repeats are harmless, and the answer says what was done with
    odd rows.
    """

    def find_lot() -> Lot:
        with backend.database.read() as connection:
            return get_lot(connection, lot_id)

    def store(given: list[Count]) -> CountsTaken:
        with backend.database.write() as connection:
            taken = store_counts(connection, lot_id, given)
            act.details |= {"rows": taken["rows"], "replaced": taken["replaced"]}
        return taken

    zone = (await asyncio.to_thread(find_lot)).zone
    given = await parse_csv_body(request, f"lot {lot_id}", partial(read_counts, zone=zone))
    return await asyncio.to_thread(store, given)


@router.delete("", dependencies=[OPERATOR], summary="Delete counts")
def remove_counts(backend: BackendDep, lot_id: Id, start: str, end: str) -> Deleted:
    """Deletes the counts from `start` until `end`. With no offset, they are local times."""
    with backend.database.write() as connection:
        zone = get_lot(connection, lot_id).zone
        first, last = instant_of(start, zone), instant_of(end, zone)
        check_range(first, last, _ALL_DAYS)
        return Deleted(deleted=delete_counts(connection, lot_id, first, last))


@router.post("/token", status_code=201, dependencies=[OPERATOR], summary="Issue a barrier's token")
def issue_barrier_token(backend: BackendDep, lot_id: Id) -> Issued:
    """Issues a token that can send this lot's counts and do nothing else. The old one ends."""
    with backend.database.write() as connection:
        get_lot(connection, lot_id)
        return Issued(id=lot_id, token=tokens.issue_barrier_token(connection, lot_id))


@router.delete(
    "/token", status_code=204, dependencies=[OPERATOR], summary="Revoke a barrier's token"
)
def revoke_barrier_token(backend: BackendDep, lot_id: Id) -> None:
    with backend.database.write() as connection:
        get_lot(connection, lot_id)
        tokens.revoke_barrier_token(connection, lot_id)
