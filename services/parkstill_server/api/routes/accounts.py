"""Routes with which an admin adds, changes and deletes people's accounts."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import ADMIN
from parkstill_server.api.parameters import AFTER, Limit
from parkstill_server.api.turns import PASSWORD_TURN
from parkstill_server.auth import accounts
from parkstill_server.auth.accounts import Account, AccountChange, AccountDetails, AccountId
from parkstill_server.auth.passwords import Password, hash_password, new_password
from parkstill_server.base.fields import Page

router = APIRouter(prefix="/v1/accounts", tags=["Access"], dependencies=[ADMIN])


class NewAccount(AccountDetails):
    password: Password | None = Field(default=None, description="By default, the server makes one.")


class AddedAccount(Account):
    password: str | None = Field(description="If the server made it. Shown this once.")


class NewPassword(BaseModel):
    password: str = Field(description="Shown this once.")


@router.get("", response_model=list[Account], responses=ALSO_CSV)
def list_accounts(
    backend: BackendDep,
    reply: Reply,
    after: Annotated[AccountId | None, Query(description=AFTER)] = None,
    limit: Limit = 1000,
) -> Response:
    page = Page(after, limit)
    with backend.database.read() as connection:
        found = accounts.list_accounts(connection, reply.extent(page))
    return reply.table("accounts", Account, [vars(account) for account in found], page)


@router.post("", status_code=201, dependencies=[PASSWORD_TURN], summary="Add an account")
def add(backend: BackendDep, new: NewAccount) -> AddedAccount:
    password = new.password or new_password()
    password_hash = hash_password(password)
    with backend.database.write() as connection:
        added = accounts.add_account(connection, new, password_hash)
    return AddedAccount(**dict(added), password=None if new.password else password)


@router.patch("/{account_id}", summary="Change an account")
def change(backend: BackendDep, account_id: AccountId, change: AccountChange) -> Account:
    """Takes effect at the person's next call. Disabling also ends their sign-ins and keys."""
    with backend.database.write() as connection:
        return accounts.change_account(connection, account_id, change)


@router.post("/{account_id}/password", dependencies=[PASSWORD_TURN], summary="Reset a password")
def reset_password(backend: BackendDep, account_id: AccountId) -> NewPassword:
    """Gives the account a new password, and ends its sign-ins and keys."""
    password = new_password()
    password_hash = hash_password(password)
    with backend.database.write() as connection:
        accounts.set_password(connection, account_id, password_hash)
    return NewPassword(password=password)


@router.delete("/{account_id}", status_code=204, summary="Delete an account")
def delete(backend: BackendDep, account_id: AccountId) -> None:
    """Deletes the account. What it did stays in the audit record."""
    with backend.database.write() as connection:
        accounts.delete_account(connection, account_id)
