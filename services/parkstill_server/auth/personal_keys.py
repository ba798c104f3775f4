"""A person's own keys, with which their commands and scripts act in their name."""

from typing import Annotated

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, func, select

from parkstill_core.errors import InputError
from parkstill_server.auth.admin_token import new_token
from parkstill_server.auth.tables import accounts, personal_keys
from parkstill_server.auth.tokens import digest_of
from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.base.errors import ConflictError, NotFoundError, UnauthenticatedError
from parkstill_server.base.fields import Moment

MAX_KEYS = 100
# The server hears that someone has left the provider only when they try to sign in.
MAX_DAYS_WITH_PROVIDER = 7

KeyDays = Annotated[float, Field(gt=0, le=90)]


class PersonalKey(BaseModel):
    id: str
    created_at: Moment
    expires_at: Moment


class IssuedKey(PersonalKey):
    token: str = Field(description="Shown this once. The server keeps only its digest.")


def issue_key(connection: Connection, account_pk: int, key_id: str, days: float) -> IssuedKey:
    owner = select(accounts.c.subject).where(accounts.c.pk == account_pk, ~accounts.c.disabled)
    if (account := connection.execute(owner.with_for_update()).first()) is None:
        raise UnauthenticatedError("the account was just disabled or deleted")
    if account.subject and days > MAX_DAYS_WITH_PROVIDER:
        raise InputError(
            f"with an account from the provider, a key lasts at most {MAX_DAYS_WITH_PROVIDER} days"
        )
    now, own = clock.now(), personal_keys.c.account_pk == account_pk
    connection.execute(delete(personal_keys).where(own, personal_keys.c.expires_at <= now))
    if connection.execute(select(func.count()).where(own)).scalar_one() >= MAX_KEYS:
        raise ConflictError(f"you have {MAX_KEYS} keys already: revoke one first")
    token = new_token()
    values = {"id": key_id, "created_at": now, "expires_at": now + round(days * clock.DAY)}
    insert = upsert(connection, personal_keys).values(
        digest=digest_of(token), account_pk=account_pk, **values
    )
    if not connection.scalar(insert.on_conflict_do_nothing().returning(personal_keys.c.digest)):
        raise ConflictError(f"you already have a key {key_id!r}: revoke it first")
    return IssuedKey.model_validate(values | {"token": token})


def list_keys(connection: Connection, account_pk: int) -> list[PersonalKey]:
    query = select(personal_keys).where(
        personal_keys.c.account_pk == account_pk, personal_keys.c.expires_at > clock.now()
    )
    rows = connection.execute(query.order_by(personal_keys.c.id))
    return [PersonalKey(**row._asdict()) for row in rows]


def revoke_key(connection: Connection, account_pk: int, key_id: str) -> None:
    own = personal_keys.c.account_pk == account_pk
    if not connection.execute(
        delete(personal_keys).where(own, personal_keys.c.id == key_id)
    ).rowcount:
        raise NotFoundError(f"you have no key {key_id!r}")
