"""The accounts of people who sign in through the provider. Their groups give their role."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, select, update

from parkstill_server.auth.accounts import caller_of, end_access
from parkstill_server.auth.callers import Caller
from parkstill_server.auth.sign_ins import keyed_digest
from parkstill_server.auth.tables import accounts
from parkstill_server.auth.tokens import digest_of
from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.base.provider_settings import ROLES_BY_RANK, Grant


@dataclass(frozen=True)
class Attempt:
    """One try to sign in. `redirect_uri` is the dashboard's address, as the browser knows it."""

    secret: str
    redirect_uri: str

    def derived(self, purpose: str) -> str:
        return keyed_digest(self.secret, purpose)


@dataclass(frozen=True)
class Identity:
    """Someone as the provider vouches for them. Only `subject` tells one person from another."""

    subject: str
    user_name: str
    full_name: str
    groups: frozenset[str]

    @property
    def wanted_id(self) -> str:
        return (
            re.sub(r"[^a-z0-9._@+-]+", "-", self.user_name.lower()).strip("._@+-")[:100] or "user"
        )


def grant_for(groups: frozenset[str], grants: Mapping[str, Grant]) -> Grant | None:
    """Returns the highest role that any group gives, on the lots for which that role is given."""
    for role in ROLES_BY_RANK:
        limits = [
            each.lots for name, each in grants.items() if name in groups and each.role == role
        ]
        if limits:
            lots = frozenset(lot for limit in limits for lot in limit or ())
            return Grant(role, None if None in limits else lots)
    return None


def admit_identity(connection: Connection, identity: Identity, grant: Grant) -> Caller | None:
    """Adds or updates the person's account, and returns its caller. None if it is disabled."""
    now, own = clock.now(), accounts.c.subject == identity.subject
    values = {
        "name": "".join(filter(str.isprintable, identity.full_name)).strip()[:200] or None,
        "role": grant.role,
        "lots": grant.lots and sorted(grant.lots),
        "signed_in_at": now,
    }
    # A name that is taken is another's: people can often choose their own at the provider.
    new = upsert(connection, accounts).values(subject=identity.subject, created_at=now, **values)
    for id_ in (identity.wanted_id, f"{identity.wanted_id}-{digest_of(identity.subject)[:8]}"):
        connection.execute(new.values(id=id_).on_conflict_do_nothing())
    changed = update(accounts).where(own, ~accounts.c.disabled).values(values).returning(accounts)
    row = connection.execute(changed).first()
    return caller_of(row) if row else None


def shut_out(connection: Connection, identity: Identity) -> None:
    """Ends the sign-ins and keys of someone whose groups no longer give a role."""
    known = select(accounts.c.pk).where(accounts.c.subject == identity.subject)
    if account_pk := connection.scalar(known):
        end_access(connection, account_pk)
