"""Where a lot can be read once it is published."""

from typing import Annotated, TypedDict

from pydantic import Field

from parkstill_server.base.fields import example
from parkstill_server.sites.lots import Lot


@example(name="Sign", path="sign?lot=station")
class Address(TypedDict):
    name: str
    path: Annotated[str, Field(description="From the server's root, which a proxy may move.")]


def addresses_of(lot: Lot) -> list[Address]:
    paths = {
        "Public page": f"parking#lot={lot.id}",
        "Widget": f"widget?lots={lot.id}",
        "Sign": f"sign?lot={lot.id}",
        "Occupancy": f"v1/lots/{lot.id}/occupancy",
        "Forecast": f"v1/lots/{lot.id}/forecast",
        "DATEX II table": "v1/feeds/datex2/table",
        "DATEX II status": "v1/feeds/datex2/status",
        "ParkAPI": "v1/feeds/parkapi",
        "FIWARE": "v1/feeds/ngsi",
        "GeoJSON": "v1/feeds/geojson",
        "CDS aggregates": f"v1/feeds/cds/{lot.id}/metrics/aggregates",
    }
    if lot.latitude is None:
        del paths["FIWARE"]
    return [{"name": name, "path": path} for name, path in paths.items()]
