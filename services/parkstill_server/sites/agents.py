"""What the server notices of a camera's agents: their losses, and a twin on the same token."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import BaseModel
from sqlalchemy import Connection, select, update

from parkstill_core.wire.protocol import LOSS_SHOWN, AgentHealth, Fault
from parkstill_server.base import clock
from parkstill_server.sites.cameras import lock_camera
from parkstill_server.sites.tables import cameras

# A restored backup gives a sign or two. Only a twin keeps giving them.
_SIGNS_FOR_TWIN = 3
_SIGNS_KEPT = clock.HOUR


class AgentNotes(BaseModel):
    """A camera's `agent_notes`."""

    twin_signs: int = 0
    twin_sign_at: int = 0
    twin_hosts: list[str] = []
    set_aside_at: int = 0
    dropped_at: int = 0

    @classmethod
    def of(cls, stored: object) -> Self:
        return cls.model_validate(stored or {})

    @property
    def has_twin(self) -> bool:
        return self.twin_signs >= _SIGNS_FOR_TWIN and self._signs_are_recent

    @property
    def _signs_are_recent(self) -> bool:
        return clock.now() - self.twin_sign_at < _SIGNS_KEPT

    def add_twin_sign(self, hosts: list[str]) -> None:
        if not self._signs_are_recent:
            self.twin_signs, self.twin_hosts = 0, []
        self.twin_signs += 1
        self.twin_sign_at = clock.now()
        self.twin_hosts = hosts or self.twin_hosts


def twin_faults(agent_notes: object) -> Iterator[Fault]:
    """Yields the fault of a camera whose token two agents use."""
    notes = AgentNotes.of(agent_notes)
    if notes.has_twin:
        where = f", on {' and '.join(notes.twin_hosts)}" if notes.twin_hosts else ""
        detail = f"two agents use this camera's token{where}: stop one, or issue a new token"
        yield Fault(code="twin", detail=detail)


def loss_faults(agent_notes: object) -> Iterator[Fault]:
    """Yields a fault for each of the agent's counts of losses that has lately risen."""
    notes, since = AgentNotes.of(agent_notes), clock.now() - clock.span(LOSS_SHOWN)
    if notes.set_aside_at > since:
        yield Fault(code="set_aside", detail="the agent has set aside frames or reports")
    if notes.dropped_at > since:
        yield Fault(code="gap", detail="the outbox overflowed, and has lost frames or reports")


def record_health(connection: Connection, camera_pk: int, health: AgentHealth) -> None:
    """Records what the camera's agent says of itself, which counts as contact."""
    before, notes = _locked(connection, camera_pk)
    now = clock.now()
    # A count that has fallen is that of a new store, so any change is a new loss.
    if health.set_aside not in (0, before.set_aside):
        notes.set_aside_at = now
    if health.dropped not in (0, before.dropped):
        notes.dropped_at = now
    _save(connection, camera_pk, notes, agent_health=health.model_dump(), last_contact_at=now)


def record_agent(connection: Connection, camera_pk: int, agent: str, polled_before: bool) -> None:
    """Records which run of an agent is polling. One that comes back after another is a twin."""
    former = lock_camera(connection, camera_pk).agent
    _, notes = _locked(connection, camera_pk)
    if polled_before and former not in (None, agent):
        notes.add_twin_sign(sorted(each.partition("@")[2] for each in (agent, former or "")))
    _save(connection, camera_pk, notes, agent=agent)


def record_twin_sign(connection: Connection, camera_pk: int) -> None:
    """Records that a report did not follow from the one before it."""
    _, notes = _locked(connection, camera_pk)
    notes.add_twin_sign([])
    _save(connection, camera_pk, notes)


def _locked(connection: Connection, camera_pk: int) -> tuple[AgentHealth, AgentNotes]:
    query = select(*cameras.c["agent_health", "agent_notes"]).where(cameras.c.pk == camera_pk)
    health, notes = connection.execute(query.with_for_update(key_share=True)).one()
    return AgentHealth.model_validate(health or {}), AgentNotes.of(notes)


def _save(connection: Connection, camera_pk: int, notes: AgentNotes, **others: Any) -> None:
    change = update(cameras).where(cameras.c.pk == camera_pk)
    connection.execute(change.values(agent_notes=notes.model_dump(), **others))
