"""Routes for the DATEX II, ParkAPI, FIWARE and GeoJSON feeds."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from parkstill_server.api.answers import as_json, documented_response, link_next_page
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import OPEN_LOT, OpenLots
from parkstill_server.api.parameters import AFTER
from parkstill_server.backend import Backend
from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.fields import Id, Page
from parkstill_server.feeds import geojson
from parkstill_server.feeds.datex2.publication import MEDIA_TYPE as XML
from parkstill_server.feeds.datex2.status import status_publication
from parkstill_server.feeds.datex2.table import table_publication
from parkstill_server.feeds.lot_status import LotStatus, statuses_of
from parkstill_server.feeds.ngsi import EntityType, entities_of
from parkstill_server.feeds.parkapi import CITY_ID, parkapi_city, parkapi_index
from parkstill_server.insights.city import LOT_EXAMPLE
from parkstill_server.occupancy.space_statuses import SPACE_EXAMPLE, space_statuses
from parkstill_server.sites.lots import LotFilter, get_lot, list_lots

router = APIRouter(prefix="/v1/feeds", tags=["Feeds"], default_response_class=Response)

# Lots in a page of entities. Each brings all its spots, unless only the sites are asked for.
_LOTS_WITH_SPOTS, _LOTS_ALONE = 50, 1000
_PARKAPI_EXAMPLE = {
    "last_downloaded": "2026-03-02T08:30:05Z",
    "last_updated": "2026-03-02T08:30:00Z",
    "lots": [
        {"id": "station", "name": "Station square", "coords": {"lat": 43.7189, "lng": 10.4229}}
        | {"forecast": False, "total": 44, "state": "open", "free": 7}
    ],
}
_PARKENDD_EXAMPLE = _PARKAPI_EXAMPLE | {
    "last_downloaded": "2026-03-02T08:30:05",
    "last_updated": "2026-03-02T08:30:00",
}
_SPOT_EXAMPLE: dict[str, Any] = {
    "id": "urn:ngsi-ld:ParkingSpot:station:gate:A1",
    "type": "ParkingSpot",
    "name": "A1",
    "status": "free",
    "location": {"type": "Point", "coordinates": [10.4229, 43.7189]},
    "category": ["offStreet"],
    "refParkingSite": "urn:ngsi-ld:OffStreetParking:station",
}


@router.get("/datex2/table", responses=documented_response("<d2:payload …>", XML))
def datex_table(backend: BackendDep, visible: OpenLots) -> Response:
    """Returns what the lots are, as a `ParkingTablePublication` of DATEX II 3.7."""
    table = table_publication(backend.settings.city_name, _at_least_one_lot(backend, visible))
    return Response(table, media_type=XML)


@router.get("/datex2/status", responses=documented_response("<d2:payload …>", XML))
def datex_status(backend: BackendDep, visible: OpenLots) -> Response:
    """Returns how the lots stand now, as a `ParkingStatusPublication` of DATEX II 3.7."""
    status = status_publication(backend.settings.city_name, _at_least_one_lot(backend, visible))
    return Response(status, media_type=XML)


def _at_least_one_lot(backend: Backend, visible: LotFilter) -> list[LotStatus]:
    with backend.database.read() as connection:
        if lots := list_lots(connection, Page(), visible):
            return statuses_of(connection, backend.layouts, lots)
    raise NotFoundError("there is no lot yet, and a DATEX II publication cannot be empty")


@router.get("/parkapi", responses=documented_response(_PARKAPI_EXAMPLE))
def parkapi(backend: BackendDep, visible: OpenLots) -> Response:
    """Returns all the lots, as a city of ParkAPI version 1."""
    with backend.database.read() as connection:
        lots = list_lots(connection, Page(), visible)
        return as_json(parkapi_city(statuses_of(connection, backend.layouts, lots)))


@router.get(
    "/parkendd/",
    responses=documented_response(parkapi_index("Pisa", [], "https://parking.example.org/")),
)
def parkendd_index(request: Request, backend: BackendDep, visible: OpenLots) -> Response:
    """Returns the list of cities that the ParkenDD apps start from."""
    with backend.database.read() as connection:
        lots = list_lots(connection, Page(), visible)
    return as_json(parkapi_index(backend.settings.city_name, lots, str(request.base_url)))


@router.get(f"/parkendd/{CITY_ID}", responses=documented_response(_PARKENDD_EXAMPLE))
def parkendd_city(backend: BackendDep, visible: OpenLots) -> Response:
    """Returns what `parkapi` does, with times that have no `Z`, as the iOS app needs them."""
    with backend.database.read() as connection:
        lots = list_lots(connection, Page(), visible)
        return as_json(parkapi_city(statuses_of(connection, backend.layouts, lots), zone=None))


@router.get("/ngsi", responses=documented_response([_SPOT_EXAMPLE]))
def ngsi(
    request: Request,
    backend: BackendDep,
    visible: OpenLots,
    type: Annotated[EntityType | None, Query(description="By default all but groups.")] = None,
    after: Annotated[Id | None, Query(description=f"{AFTER} It is a lot's.")] = None,
    options: Annotated[Literal["keyValues"], Query(description="The only form.")] = "keyValues",
) -> Response:
    """Returns FIWARE key-value entities, for the lots that have coordinates.

    A page holds 50 lots, or 1,000 for a type that is not spots. `Link` names the next.
    """
    page = Page(after, _LOTS_WITH_SPOTS if type in (None, "ParkingSpot") else _LOTS_ALONE)
    with backend.database.read() as connection:
        lots = list_lots(connection, page, visible, only_located=True)
        statuses = statuses_of(connection, backend.layouts, lots)
        response = as_json(list(entities_of(connection, statuses, type)))
    if len(lots) == page.limit:
        link_next_page(response, request, lots[-1].id)
    return response


@router.get(
    "/geojson",
    responses=documented_response(geojson.feature_collection([LOT_EXAMPLE]), geojson.MEDIA_TYPE),
)
def lots_as_geojson(backend: BackendDep, visible: OpenLots) -> Response:
    """Returns a point for each lot, with its counts."""
    with backend.database.read() as connection:
        lots = statuses_of(connection, backend.layouts, list_lots(connection, Page(), visible))
        rows = list(map(geojson.lot_properties, lots))
    return as_json(geojson.feature_collection(rows), geojson.MEDIA_TYPE)


@router.get(
    "/geojson/{lot_id}",
    dependencies=[OPEN_LOT],
    responses=documented_response(geojson.feature_collection([SPACE_EXAMPLE]), geojson.MEDIA_TYPE),
)
def spaces_as_geojson(backend: BackendDep, lot_id: Id) -> Response:
    """Returns a point for each of the lot's spaces, with its status."""
    with backend.database.read() as connection:
        spaces = space_statuses(connection, backend.layouts, get_lot(connection, lot_id))
    return as_json(geojson.feature_collection(spaces), geojson.MEDIA_TYPE)
