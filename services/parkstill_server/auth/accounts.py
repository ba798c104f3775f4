"""People's accounts: adding, changing, deleting and finding them."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator
from sqlalchemy import Connection, Row, delete, select, update

from parkstill_server.auth.callers import Caller, Role, lot_limit
from parkstill_server.auth.tables import accounts, personal_keys, sign_ins
from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.base.errors import ConflictError, NotFoundError
from parkstill_server.base.fields import Id, Moment, Name, Page
from parkstill_server.sites.lots import get_lot

ACCOUNT_ID = re.compile(r"[a-z0-9][a-z0-9._@+-]{0,127}")


def _check_id(text: str) -> str:
    if not ACCOUNT_ID.fullmatch(text := text.strip().lower()):
        raise ValueError(
            "an account's id is a name or an email address, of up to 128 letters, digits and "
            "the signs . _ @ + -"
        )
    return text


AccountId = Annotated[str, AfterValidator(_check_id), Field(examples=["night-shift"])]
PersonRole = Literal["admin", "operator", "planner"]
Lots = Annotated[
    list[Id] | None,
    Field(min_length=1, max_length=1000, description="The lots it is limited to. Null for all."),
]
HeldLots = Annotated[
    list[str] | None, Field(description="Null for all. It is empty once they are all deleted.")
]


class AccountDetails(BaseModel):
    id: AccountId
    name: Name | None = None
    role: PersonRole
    lots: Lots = None


class Account(AccountDetails):
    lots: HeldLots
    signs_in_with: Literal["password", "provider"]
    disabled: bool
    created_at: Moment
    signed_in_at: Moment | None


class AccountChange(BaseModel):
    """What is left out stays as it is."""

    name: Name | None = None
    role: PersonRole | None = None
    lots: Lots = None
    disabled: bool | None = None

    @model_validator(mode="after")
    def _has_no_stray_null(self) -> Self:
        for name in self.model_fields_set & {"role", "disabled"}:
            if getattr(self, name) is None:
                raise ValueError(f"{name} cannot be null: leave it out to keep it")
        return self


_WITH_PASSWORD = accounts.c.password_hash.is_not(None)


def caller_of(row: Row[*tuple[Any, ...]], key: str | None = None) -> Caller:
    """Makes a caller of a row that has an account's `pk`, `id`, `role` and `lots`."""
    return Caller(Role(row.role), row.id, lot_limit(row.lots), account_pk=row.pk, key=key)


def checked_lots(connection: Connection, lots: list[str] | None) -> list[str] | None:
    """Returns a limit as it is stored, and raises for a lot that does not exist."""
    return None if lots is None else sorted({get_lot(connection, lot).id for lot in lots})


def add_account(connection: Connection, details: AccountDetails, password_hash: str) -> Account:
    insert = upsert(connection, accounts).values(
        **details.model_dump(include={"id", "name", "role"}),
        lots=checked_lots(connection, details.lots),
        password_hash=password_hash,
        created_at=clock.now(),
    )
    if not connection.scalar(insert.on_conflict_do_nothing().returning(accounts.c.pk)):
        raise ConflictError(f"there is already an account {details.id!r}")
    return get_account(connection, details.id)


def change_account(connection: Connection, account_id: str, change: AccountChange) -> Account:
    row, values = _locked(connection, account_id), change.model_dump(exclude_unset=True)
    if row.subject and values.keys() - {"disabled"}:
        raise ConflictError(
            f"{account_id} has its name, role and lots from the provider: change its groups there"
        )
    if "lots" in values:
        values["lots"] = checked_lots(connection, change.lots)
    if values:
        connection.execute(update(accounts).where(accounts.c.pk == row.pk).values(values))
    if change.disabled:
        end_access(connection, row.pk)
    return get_account(connection, account_id)


def set_password(connection: Connection, account_id: str, password_hash: str) -> None:
    """Replaces a password, and ends every sign-in and key that the old one may have given."""
    row = _locked(connection, account_id)
    if row.subject:
        raise ConflictError(f"{account_id} signs in with the provider, and has no password here")
    own = update(accounts).where(accounts.c.pk == row.pk)
    connection.execute(own.values(password_hash=password_hash))
    end_access(connection, row.pk)


def end_access(connection: Connection, account_pk: int) -> None:
    """Ends an account's sign-ins, and revokes its keys."""
    for table in (sign_ins, personal_keys):
        connection.execute(delete(table).where(table.c.account_pk == account_pk))


def delete_account(connection: Connection, account_id: str) -> None:
    row = _locked(connection, account_id)
    connection.execute(delete(accounts).where(accounts.c.pk == row.pk))


def get_account(connection: Connection, account_id: str) -> Account:
    row = connection.execute(select(accounts).where(accounts.c.id == account_id)).first()
    return _account(_found(row, account_id))


def list_accounts(connection: Connection, page: Page) -> list[Account]:
    return list(map(_account, connection.execute(page.of(select(accounts), accounts.c.id))))


def anyone_has_password(connection: Connection) -> bool:
    return connection.scalar(select(accounts.c.pk).where(_WITH_PASSWORD).limit(1)) is not None


def _locked(connection: Connection, account_id: str) -> Row[*tuple[Any, ...]]:
    query = select(accounts).where(accounts.c.id == account_id).with_for_update()
    return _found(connection.execute(query).first(), account_id)


def _found(row: Row[*tuple[Any, ...]] | None, account_id: str) -> Row[*tuple[Any, ...]]:
    if row is None:
        raise NotFoundError(f"there is no account {account_id!r}")
    return row


def _account(row: Row[*tuple[Any, ...]]) -> Account:
    return Account(**row._asdict(), signs_in_with="provider" if row.subject else "password")
