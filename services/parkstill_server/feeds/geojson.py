"""Lots and spaces as GeoJSON (RFC 7946)."""

from collections.abc import Mapping
from typing import Any

from parkstill_server.base.fields import Rows
from parkstill_server.feeds.lot_status import LotStatus
from parkstill_server.insights.city import lot_now

MEDIA_TYPE = "application/geo+json"


def point_of(row: Mapping[str, Any]) -> dict[str, Any] | None:
    if row["latitude"] is None:
        return None
    return {"type": "Point", "coordinates": (row["longitude"], row["latitude"])}


def lot_properties(status: LotStatus) -> dict[str, Any]:
    lot = status.lot
    return {
        **lot_now(lot, status.snapshot),
        "district": lot.district,
        "placement": lot.placement,
        "address": lot.address,
        "is_open": status.is_open_at(status.snapshot.at),
        "kinds": status.kinds,
    }


def feature_collection(rows: Rows) -> dict[str, Any]:
    """Builds a feature collection. A row with no coordinates has no geometry."""
    return {
        "type": "FeatureCollection",
        "features": [
            {"type": "Feature", "id": row["id"], "geometry": point_of(row), "properties": row}
            for row in rows
        ],
    }
