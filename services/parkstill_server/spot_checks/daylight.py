"""Whether it is day or night at a lot, and in which of its months."""

from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from parkstill_server.base import clock
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.sites.lots import Lot

_J2000 = 946_728_000 * clock.SECOND
# At sunrise and sunset, with refraction and the sun's own width.
_HORIZON_DEGREES = -0.833
_DAY_HOURS = range(6, 18)  # For a lot with no coordinates.


def periods_of(lot: Lot, times: Instants) -> list[tuple[str, bool]]:
    """Returns each time's local month, such as `2026-03`, and whether it is at night."""
    zone = ZoneInfo(lot.timezone)
    local = [clock.moment(at).astimezone(zone) for at in times.tolist()]
    if lot.latitude is None or lot.longitude is None:
        nights = [moment.hour not in _DAY_HOURS for moment in local]
    else:
        nights = (_sun_altitudes(times, lot.latitude, lot.longitude) < _HORIZON_DEGREES).tolist()
    return [(f"{moment:%Y-%m}", night) for moment, night in zip(local, nights, strict=True)]


def _sun_altitudes(times: Instants, latitude: float, longitude: float) -> NDArray[np.float64]:
    """In degrees, by the almanacs' short formulas, which give sunset to within minutes."""
    days = (times - _J2000) / clock.DAY
    anomaly = np.radians(357.529 + 0.98560028 * days)
    ecliptic = np.radians(280.459 + 0.98564736 * days + 1.915 * np.sin(anomaly))
    tilt, north = np.radians(23.44), np.radians(latitude)
    declination = np.arcsin(np.sin(tilt) * np.sin(ecliptic))
    ascension = np.arctan2(np.cos(tilt) * np.sin(ecliptic), np.cos(ecliptic))
    hour_angle = np.radians(280.4606 + 360.98564737 * days + longitude) - ascension
    height = np.sin(north) * np.sin(declination)
    height += np.cos(north) * np.cos(declination) * np.cos(hour_angle)
    return np.asarray(np.degrees(np.arcsin(height.clip(-1, 1))), np.float64)
