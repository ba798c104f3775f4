"""Tries each part that a server process depends on."""

import secrets
from collections.abc import Iterator
from contextlib import closing

from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.jobs.broker import reach_broker


def check_parts(settings: Settings) -> Iterator[str]:
    """Names each part once it has answered, and raises at the first that does not."""
    with closing(Backend.prepared(settings)) as backend:
        yield "database"
        probe = f"check-{secrets.token_hex(8)}"
        backend.store.put(probe, b"probe")
        backend.store.delete([probe])
        yield "store"
    if settings.broker_url:
        reach_broker(settings)
        yield "broker"
