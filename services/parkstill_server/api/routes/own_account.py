"""Routes for the caller's own account: its password and its keys."""

from fastapi import APIRouter
from pydantic import BaseModel

from parkstill_core.errors import InputError
from parkstill_server.api.dependencies import AuthenticatorDep, BackendDep
from parkstill_server.api.gate import ActDep
from parkstill_server.api.guards import ABOUT_NO_LOT, NOT_RECORDED, READER, CallerDep
from parkstill_server.api.turns import PASSWORD_TURN
from parkstill_server.auth import personal_keys
from parkstill_server.auth.accounts import Account, get_account, set_password
from parkstill_server.auth.callers import Caller
from parkstill_server.auth.passwords import Password, TypedPassword, hash_password
from parkstill_server.auth.personal_keys import IssuedKey, KeyDays, PersonalKey
from parkstill_server.base.errors import ConflictError, ForbiddenError, UnauthenticatedError
from parkstill_server.base.fields import Id

router = APIRouter(prefix="/v1/me", tags=["Access"], dependencies=[READER, ABOUT_NO_LOT])


class PasswordChange(BaseModel):
    password: TypedPassword
    new_password: Password


class NewKey(BaseModel):
    id: Id
    expires_in_days: KeyDays = 7


@router.get("")
def own_account(backend: BackendDep, caller: CallerDep) -> Account:
    _account_pk(caller)
    with backend.database.read() as connection:
        return get_account(connection, caller.name)


# It records itself, since a wrong password commits a transaction too.
@router.put(
    "/password",
    status_code=204,
    dependencies=[NOT_RECORDED, PASSWORD_TURN],
    summary="Change own password",
)
def change_password(authenticator: AuthenticatorDep, act: ActDep, change: PasswordChange) -> None:
    """Sets a new password. All the account's sign-ins and keys end, and this one too."""
    _account_pk(act.caller)
    name, password_hash = act.caller.name, hash_password(change.new_password)
    try:
        with authenticator.passwords.proven(act, name, change.password) as (connection, _):
            set_password(connection, name, password_hash)
            act.record(connection)
    except UnauthenticatedError as error:  # A 401 would say that the sign-in has ended.
        raise InputError("that is not your present password") from error


@router.get("/keys")
def own_keys(backend: BackendDep, caller: CallerDep) -> list[PersonalKey]:
    with backend.database.read() as connection:
        return personal_keys.list_keys(connection, _account_pk(caller))


@router.post("/keys", status_code=201, summary="Issue a personal key")
def issue_key(backend: BackendDep, caller: CallerDep, new: NewKey) -> IssuedKey:
    """Issues a key that acts as the caller. It takes a sign-in: no key can issue another."""
    if caller.key:
        raise ForbiddenError("a key cannot issue keys: sign in")
    with backend.database.write() as connection:
        return personal_keys.issue_key(connection, _account_pk(caller), new.id, new.expires_in_days)


@router.delete("/keys/{key_id}", status_code=204, summary="Revoke a personal key")
def revoke_key(backend: BackendDep, caller: CallerDep, key_id: Id) -> None:
    with backend.database.write() as connection:
        personal_keys.revoke_key(connection, _account_pk(caller), key_id)


def _account_pk(caller: Caller) -> int:
    if caller.account_pk is None:
        raise ConflictError(f"the {caller.name} is no account: sign in as a person")
    return caller.account_pk
