"""Keeps time on a device whose own clock may be wrong, may jump, or was never set."""

import time
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

# A Date header is rounded down to a second, and servers refresh it once a second.
SLACK_SECONDS = 3.0
WRONG_SECONDS = 60.0
# A clock that reads earlier than Parkstill's making was never set.
EARLIEST_NOW = datetime(2026, 1, 1, tzinfo=UTC)
# Footage may be old, but cameras with no clock start at 1970 or 2000.
EARLIEST_FOOTAGE = datetime(2001, 1, 1, tzinfo=UTC)
_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Clock:
    """Runs steadily from the system's time at the start. The server's time is `offset` ahead.

    What is queued carries this steady time, and the offset is added on sending. So reports made
    before the server was first reached get the right time too.
    """

    def __init__(self) -> None:
        self.run = uuid.uuid4().hex[:16]
        self.boot = _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else self.run
        self.booted_at = time.time() - time.monotonic()
        """When the device started, by this clock. It ties together the runs of one boot."""
        self.offset = 0.0
        self.knows_server_time = False

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.booted_at + time.monotonic(), UTC)

    def corrected_now(self) -> datetime:
        return self.now() + timedelta(seconds=self.offset)

    def compare(self, server_time: datetime, asked_at: datetime) -> None:
        """Updates `offset` from the server's time in an answer that has just arrived."""
        least = (server_time - self.now()).total_seconds()
        most = (server_time - asked_at).total_seconds()
        if not least - SLACK_SECONDS <= self.offset <= most + SLACK_SECONDS:
            self.offset = least
        self.knows_server_time = True

    def follow_system(self) -> None:
        """Takes the system's time if this clock was never set and the system's has been since."""
        if not self.is_set and time.time() >= EARLIEST_NOW.timestamp():
            self.offset += self.system_error

    def gave_unset(self, at: datetime) -> bool:
        """Whether a file's time comes from this device's clock, from before that was set."""
        return at < EARLIEST_NOW and self.booted_at <= at.timestamp() <= self.now().timestamp()

    @property
    def is_set(self) -> bool:
        return self.corrected_now() >= EARLIEST_NOW

    @property
    def system_error(self) -> float:
        """How many seconds the system's clock is ahead of the server's."""
        return time.time() - self.now().timestamp() - self.offset

    @property
    def is_wrong(self) -> bool:
        return abs(self.system_error) > WRONG_SECONDS
