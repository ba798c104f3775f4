"""The job that raises alerts, sums closed days and deletes reports past their time."""

import time
from functools import partial

from parkstill_server.alerts.log import log_alerts
from parkstill_server.alerts.messages import send_a_message
from parkstill_server.alerts.webhook import deliver_an_alert
from parkstill_server.auth.audit import delete_old_entries
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.insights.stay_rollups import sum_some_stays
from parkstill_server.occupancy.late_reports import settle_a_camera
from parkstill_server.occupancy.rollups import seal_a_day, sum_a_day
from parkstill_server.occupancy.stored_changes import delete_old_changes

_TURN_SECONDS = 2


def run_upkeep(backend: Backend) -> int:
    """Works for one turn, and gives how long to rest before the next."""
    deadline = time.monotonic() + _TURN_SECONDS
    recorded_before = clock.now() - round(backend.settings.audit_days * clock.DAY)
    summed_before = clock.now() - round(backend.settings.report_days * clock.DAY)
    changed_before = clock.now() - round(backend.settings.stay_days * clock.DAY)
    settings = backend.settings
    log_alerts(backend.database, settings.webhook_url is not None, settings.alert_channels)
    for step in (
        partial(deliver_an_alert, backend.database, backend.settings),
        partial(send_a_message, backend.database, backend.settings),
        partial(settle_a_camera, backend),
        partial(sum_a_day, backend.database),
        partial(sum_some_stays, backend.database),
        partial(seal_a_day, backend.database, summed_before),
        partial(delete_old_changes, backend.database, changed_before),
        partial(delete_old_entries, backend.database, recorded_before),
    ):
        while step():
            if time.monotonic() > deadline:
                return clock.SECOND  # Long enough for a camera to take the next turn.
    return clock.MINUTE
