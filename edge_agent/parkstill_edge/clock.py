"""Keeps time on a device whose own clock may be wrong, or may jump."""

import time
import uuid
from datetime import UTC, datetime

# A Date header is rounded down to a second, and servers refresh it once a second.
_SLACK_SECONDS = 3.0
_WRONG_SECONDS = 60.0


class Clock:
    """Runs steadily from the system's time at the start. The server's time is `offset` ahead.

    What is queued carries this steady time, and the offset is added on sending. So reports made
    before the server was first reached get the right time too.
    """

    def __init__(self) -> None:
        self.run = uuid.uuid4().hex[:16]
        self.offset = 0.0
        self._start = time.time() - time.monotonic()

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._start + time.monotonic(), UTC)

    def compare(self, server_time: datetime, asked_at: datetime) -> None:
        """Updates `offset` from the Date header of an answer that has just arrived."""
        least = (server_time - self.now()).total_seconds()
        most = (server_time - asked_at).total_seconds()
        if not least - _SLACK_SECONDS <= self.offset <= most + _SLACK_SECONDS:
            self.offset = least

    @property
    def system_error(self) -> float:
        """How many seconds the system's clock is ahead of the server's."""
        return time.time() - self.now().timestamp() - self.offset

    @property
    def is_wrong(self) -> bool:
        return abs(self.system_error) > _WRONG_SECONDS
