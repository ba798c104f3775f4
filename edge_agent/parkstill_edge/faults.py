"""Tracks the agent's current faults, for the log and for the server."""

import logging
import threading

from parkstill_core.wire.protocol import Fault

log = logging.getLogger(__name__)


class ActiveFaults:
    """Holds the current faults, in one slot for each part of the agent.

    A part sets or clears its slot as often as it likes, and only a change is logged.
    """

    def __init__(self, changed: threading.Event) -> None:
        self._changed = changed
        self._lock = threading.Lock()
        self._by_slot: dict[str, Fault] = {}

    def set(self, slot: str, detail: str | None) -> None:
        """Sets a fault whose code is the slot's name. None clears it."""
        one_line = detail and " ".join(detail.replace("\0", "").split())[:500]
        self.put(slot, Fault(code=slot, detail=one_line) if one_line else None)

    def put(self, slot: str, fault: Fault | None) -> None:
        with self._lock:
            before = self._by_slot.pop(slot, None)
            if fault:
                self._by_slot[slot] = fault
        if fault == before:
            return
        if fault:
            log.warning("%s: %s", fault.code, fault.detail)
        elif before:
            log.info("%s: cleared", before.code)
        self._changed.set()

    def current(self) -> list[Fault]:
        with self._lock:
            return sorted(self._by_slot.values(), key=lambda fault: fault.code)
