"""Keeps the clock, and the times of what is queued, in step with the server and with no proxy."""

from parkstill_edge.clock import EARLIEST_NOW, SLACK_SECONDS, WRONG_SECONDS, Clock
from parkstill_edge.faults import ActiveFaults
from parkstill_edge.store import AgentStore

# A run's offset is kept for as long as something that it timed is queued.
_FORGET = "DELETE FROM {} WHERE run NOT IN (SELECT run FROM outbox WHERE run IS NOT NULL)"
# Runs of one boot share the monotonic clock, so whichever learns the time dates them all.
_CORRECT = """
REPLACE INTO clock_offsets
SELECT run, :booted_at - booted_at FROM clock_runs LEFT JOIN clock_offsets USING (run)
WHERE boot = :boot
AND abs(:booted_at - booted_at - coalesce(seconds, 0)) > iif(run = :run, 0, :slack)
AND (:from_server OR booted_at + coalesce(seconds, 0) < :earliest)
"""


class Timekeeper:
    """Stores how far out the clock was in each run, which the outbox adds to its items' times."""

    def __init__(self, clock: Clock, store: AgentStore, faults: ActiveFaults) -> None:
        self._clock = clock
        self._store = store
        self._faults = faults
        self._saved: tuple[float, bool] | None = None
        with store.transaction() as db:
            for table in ("clock_offsets", "clock_runs"):
                db.execute(_FORGET.format(table))

    def correct_times(self) -> None:
        """Re-dates what this boot has queued, and is yet to queue, by the best time known."""
        clock = self._clock
        clock.follow_system()
        known = clock.offset, clock.knows_server_time
        if known != self._saved:
            values = {
                "run": clock.run,
                "boot": clock.boot,
                "booted_at": clock.booted_at + clock.offset,
                "from_server": clock.knows_server_time,
                "slack": SLACK_SECONDS,
                "earliest": EARLIEST_NOW.timestamp(),
            }
            with self._store.transaction() as db:
                run = [clock.run, clock.boot, clock.booted_at]
                db.execute("INSERT OR IGNORE INTO clock_runs VALUES (?, ?, ?)", run)
                if clock.is_set:
                    db.execute(_CORRECT, values)
            self._saved = known
        detail = "the device's clock is over a minute out, so the server's time is used"
        self._faults.set("clock", detail if clock.is_wrong else None)

    def note_date(self, ahead: float | None) -> None:
        """Shows a fault if an answer's `Date`, that far ahead of the clock, is not the server's."""
        is_wrong = ahead is not None and abs(ahead - self._clock.offset) > WRONG_SECONDS
        detail = "a proxy's Date is over a minute from the server's time, and is ignored"
        self._faults.set("proxy_clock", detail if is_wrong else None)
