from fastapi import APIRouter

from parkstill_server.access.guards import ADMIN, READER
from parkstill_server.lots.lots import Lot, LotDetails, get_lot, list_lots, save_lot
from parkstill_server.web.fields import Id, Paged
from parkstill_server.web.state import Held

router = APIRouter(prefix="/v1/lots", tags=["Lots"])


@router.get("", dependencies=[READER])
def lots(backend: Held, page: Paged) -> list[Lot]:
    with backend.database.read() as connection:
        return list_lots(connection, page)


@router.get("/{lot_id}", dependencies=[READER])
def lot(backend: Held, lot_id: Id) -> Lot:
    with backend.database.read() as connection:
        return get_lot(connection, lot_id)


@router.put("/{lot_id}", dependencies=[ADMIN])
def put_lot(backend: Held, lot_id: Id, details: LotDetails) -> Lot:
    """Adds the lot, or changes it."""
    with backend.database.write() as connection:
        return save_lot(connection, lot_id, details)
