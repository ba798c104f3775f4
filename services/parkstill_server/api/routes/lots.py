"""Routes for lots and their publication."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from parkstill_core.errors import InputError
from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.gate import ActDep
from parkstill_server.api.guards import ADMIN, OPEN_LOT, OPERATOR, READER, CallerDep, OpenLots
from parkstill_server.api.lot_removal import delete_lot
from parkstill_server.api.parameters import Paged
from parkstill_server.base.errors import ConflictError
from parkstill_server.base.fields import Id
from parkstill_server.sites.cameras import unchecked_cameras
from parkstill_server.sites.lots import Lot, LotDetails, get_lot, list_lots, publish_lot, save_lot

router = APIRouter(prefix="/v1/lots", tags=["Lots"])


class Publication(BaseModel):
    published: bool
    allow_unchecked: bool = Field(
        default=False, description="Publish although a camera's spaces were found and not checked."
    )


class GivenLot(LotDetails):
    """A lot's details, which may be sent back as they were fetched."""

    id: Id | None = Field(default=None, exclude=True, description="It cannot be changed.")
    published: bool | None = Field(default=None, exclude=True, description="It has its own call.")


@router.get("", response_model=list[Lot], responses=ALSO_CSV)
def lots(backend: BackendDep, visible: OpenLots, reply: Reply, page: Paged) -> Response:
    with backend.database.read() as connection:
        found = list_lots(connection, reply.extent(page), visible)
    return reply.table("lots", Lot, [vars(lot) for lot in found], page)


@router.get("/{lot_id}", dependencies=[OPEN_LOT])
def lot(backend: BackendDep, lot_id: Id) -> Lot:
    with backend.database.read() as connection:
        return get_lot(connection, lot_id)


@router.put("/{lot_id}", dependencies=[OPERATOR], summary="Save a lot")
def put_lot(backend: BackendDep, caller: CallerDep, lot_id: Id, details: GivenLot) -> Lot:
    """Adds the lot, or changes it.

    The name, time zone and coordinates are replaced. Any other detail that is left out stays.
    """
    with backend.database.write() as connection:
        if caller.lots is not None:
            # They may add none, although a provider's group can name a lot that does not exist.
            get_lot(connection, lot_id)
        saved = save_lot(connection, lot_id, details)
        if details.id not in (None, saved.id):
            raise InputError(f"id: {details.id!r} is not the id in the address")
        if details.published not in (None, saved.published):
            raise InputError(f"published: change it with PUT /v1/lots/{lot_id}/published")
    return saved


@router.delete("/{lot_id}", status_code=204, dependencies=[OPERATOR], summary="Delete a lot")
def remove_lot(backend: BackendDep, act: ActDep, lot_id: Id, with_cameras: bool = False) -> None:
    """Deletes an unpublished lot for good, with its history, closures, counts and alerts."""
    delete_lot(backend, act, lot_id, with_cameras)


@router.put("/{lot_id}/published", dependencies=[ADMIN], summary="Publish or withdraw a lot")
def publish(backend: BackendDep, lot_id: Id, publication: Publication) -> Lot:
    """Publishes the lot, or withdraws it.

    Anyone may read a published lot's occupancy, history and feeds, with no key.
    """
    with backend.database.write() as connection:
        is_opening = publication.published and not get_lot(connection, lot_id).published
        unchecked = unchecked_cameras(connection, lot_id)
        if is_opening and unchecked and not publication.allow_unchecked:
            raise ConflictError(
                f"the spaces of camera {', '.join(unchecked)} were found, and nobody has checked "
                "them: accept them first, or publish with --allow-unchecked "
                "(`allow_unchecked` in the API)"
            )
        return publish_lot(connection, lot_id, publication.published)


@router.get("/{lot_id}/unchecked-cameras", dependencies=[READER])
def unchecked(backend: BackendDep, lot_id: Id) -> list[str]:
    """Lists the lot's cameras whose spaces were found, and which nobody has checked."""
    with backend.database.read() as connection:
        get_lot(connection, lot_id)
        return unchecked_cameras(connection, lot_id)
