"""Whether a camera's darkness is its usual night.

No picture tells an unlit lot from a black cover, but the hour does: a night comes when the same
camera knew nothing on the days before.
"""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, case, exists, select

from parkstill_server.alerts.tables import alerts
from parkstill_server.base import clock
from parkstill_server.learning.tables import view_monitors
from parkstill_server.occupancy.entries import IS_LATEST
from parkstill_server.occupancy.tables import reports
from parkstill_server.sites.tables import cameras, lots

_DAYS = 7
# Clouds, the season and summer time all move the dusk.
_SLACK = 90 * 60 * clock.SECOND
_DAYLIGHT_HOURS = range(9, 16)  # For a camera with no earlier days.


def in_usual_night(connection: Connection, dark_cameras: Sequence[str]) -> set[str]:
    """Returns those of the cameras, all dark now, that are expected to be."""
    # Old footage is judged by its own hour.
    at = case(
        (reports.c.occupied + reports.c.empty == 0, reports.c.observed_at),
        (view_monitors.c.layout_version == 0, view_monitors.c.seen_at),
        else_=clock.now(),
    )
    earlier = reports.alias()
    days = [
        exists()
        .where(
            earlier.c.camera_pk == cameras.c.pk,
            earlier.c.observed_at.between(then - _SLACK, then + _SLACK),
        )
        .correlate(cameras, reports, view_monitors)
        for then in (at - day * clock.DAY for day in range(1, _DAYS + 1))
    ]
    dark_days = [day.where(earlier.c.occupied + earlier.c.empty == 0) for day in days]
    # A lens that was covered at noon is not mended by nightfall, nor by days of darkness.
    is_raised = exists().where(
        alerts.c.standing, alerts.c.camera == cameras.c.id, alerts.c.code == "blind"
    )
    query = (
        select(cameras.c.id, lots.c.timezone, at, *days, *dark_days)
        .join_from(cameras, lots)
        .outerjoin(reports, IS_LATEST)
        .outerjoin(view_monitors, view_monitors.c.camera_pk == cameras.c.pk)
        .where(cameras.c.id.in_(dark_cameras), ~is_raised)
    )
    usual = set()
    for camera, zone, moment, *found in connection.execute(query):
        reported, dark = sum(found[:_DAYS]), sum(found[_DAYS:])
        hour = clock.moment(moment).astimezone(ZoneInfo(zone)).hour
        if 2 * dark >= reported if reported else hour not in _DAYLIGHT_HOURS:
            usual.add(camera)
    return usual
