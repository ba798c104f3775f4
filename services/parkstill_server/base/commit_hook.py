"""Lets a request add a write of its own to a transaction that other code opens."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass

from sqlalchemy import Connection


@dataclass
class CommitHook:
    """A write for the request's first transaction that commits. It is None once it is stored."""

    write: Callable[[Connection], None] | None = None


COMMIT_HOOK: ContextVar[CommitHook | None] = ContextVar("commit_hook", default=None)
