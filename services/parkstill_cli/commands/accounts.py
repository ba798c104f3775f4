"""The `parkstill account` commands: people's accounts, and signing in as one."""

import sys
from getpass import getpass
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, DataDir, LimitedLots, Server
from parkstill_cli.printing import lots_in_words, print_table
from parkstill_core.errors import InputError
from parkstill_core.text.console import warn

if TYPE_CHECKING:
    from parkstill_cli.client.models import Account

app = typer.Typer(no_args_is_help=True, help="Manage people's accounts, and sign in as one.")

AccountId = Annotated[str, typer.Argument(help="A short name, or an email address.")]
Role = Literal["admin", "operator", "planner"]
FullName = Annotated[str | None, typer.Option(help="The person's full name.")]


@app.command()
def add(
    account: AccountId,
    role: Annotated[Role, typer.Option(help="What they may do.")],
    name: FullName = None,
    lot: LimitedLots = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Add an account, and print its first password."""
    print(connect_to(server, data_dir).access.add_account(account, role, name, lot))
    warn(f"That is the password of {account}, shown this once. They can change it.")


@app.command("list")
def list_accounts(server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """List the accounts."""
    _print(connect_to(server, data_dir).access.accounts())


@app.command("set")
def set_account(
    account: AccountId,
    role: Annotated[Role | None, typer.Option(help="What they may do.")] = None,
    name: FullName = None,
    lot: LimitedLots = None,
    all_lots: Annotated[bool, typer.Option("--all-lots", help="Lift its limit.")] = False,
    disabled: Annotated[
        bool | None,
        typer.Option("--disable/--enable", help="Disabling ends its sign-ins and keys."),
    ] = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Change an account's role, name or lots, or disable it. The rest stays as it is."""
    if lot and all_lots:
        raise typer.BadParameter("give either --lot or --all-lots")
    given = {"role": role, "name": name, "lots": lot or None, "disabled": disabled}
    changes = {field: value for field, value in given.items() if value is not None}
    lifted = {"lots": None} if all_lots else {}
    if not (changes or lifted):
        raise typer.BadParameter("give something to change")
    _print([connect_to(server, data_dir).access.change_account(account, changes | lifted)])


@app.command()
def reset_password(
    account: AccountId, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Print a new password for an account. Its sign-ins and keys end."""
    print(connect_to(server, data_dir).access.reset_password(account))


@app.command()
def delete(account: AccountId, server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Delete an account. What it did stays in the audit record."""
    connect_to(server, data_dir).access.delete_account(account)
    warn(f"Deleted {account}.")


@app.command()
def sign_in(
    account: AccountId,
    days: Annotated[float, typer.Option(help="How long the key lasts: at most 90.")] = 0.5,
    server: Server = DEFAULT_SERVER,
) -> None:
    """Ask for your password, and print a key for PARKSTILL_KEY. Commands then act as you."""
    from parkstill_cli.client.access import AccessClient
    from parkstill_cli.client.transport import Transport

    key = AccessClient(Transport(server, None)).sign_in(account, _ask("Password"), days)
    print(key.token)
    warn(f"The key {key.id} expires at {key.expires_at}.")


@app.command()
def whoami(server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Print in whose name commands act."""
    caller = connect_to(server, data_dir).access.caller()
    print_table(["who", "role", "lots"], [[caller.name, caller.role, lots_in_words(caller.lots)]])


@app.command()
def password(server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Change your own password. Your sign-ins and keys end."""
    access = connect_to(server, data_dir).access
    present, new = _ask("Present password"), _ask("New password")
    if new != _ask("New password again"):
        raise InputError("the two new passwords differ")
    access.change_password(present, new)
    warn("Changed your password. Sign in again.")


def _ask(what: str) -> str:
    """Asks on the terminal or reads a line of input. A flag could be read by other users."""
    return getpass(f"{what}: ") if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")


def _print(accounts: list[Account]) -> None:
    rows = (
        [
            each.id,
            each.name,
            each.role + " (disabled)" * each.disabled,
            lots_in_words(each.lots),
            each.signs_in_with,
            each.signed_in_at,
        ]
        for each in accounts
    )
    print_table(["id", "name", "role", "lots", "signs_in_with", "signed_in_at"], rows)
