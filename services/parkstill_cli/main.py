"""The `parkstill` command."""

import sys
from typing import Annotated

import typer

from parkstill_cli.commands import (
    accounts,
    alerts,
    areas,
    audit,
    cameras,
    closures,
    counts,
    demo,
    finding,
    imports,
    layouts,
    learning,
    lots,
    pads,
    privacy,
    proposals,
    server,
    spaces,
    spot_checks,
    tokens,
)
from parkstill_core.text.console import run_command

app = typer.Typer(
    help="Turns any fixed camera into a parking sensor, with no labelling.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(demo.app)
app.add_typer(server.app)
app.add_typer(imports.app)
app.add_typer(lots.app, name="lot", rich_help_panel="Operate")
cameras.app.add_typer(proposals.app)
cameras.app.add_typer(privacy.app)
app.add_typer(cameras.app, name="camera", rich_help_panel="Operate")
app.add_typer(spot_checks.app, name="spot-check", rich_help_panel="Operate")
app.add_typer(alerts.app, name="alert", rich_help_panel="Operate")
app.add_typer(accounts.app, name="account", rich_help_panel="Operate")
app.command(rich_help_panel="Operate")(audit.audit)
app.add_typer(tokens.app, name="token", rich_help_panel="Operate")
app.add_typer(spaces.app, name="space", rich_help_panel="Operate")
app.add_typer(closures.app, name="closure", rich_help_panel="Operate")
app.add_typer(counts.app, name="counts", rich_help_panel="Operate")
app.add_typer(areas.app, name="area", rich_help_panel="Operate")
layouts.app.command()(finding.find)
app.add_typer(layouts.app, name="layout", rich_help_panel="Operate")
app.add_typer(learning.app)
app.add_typer(finding.app, name="finder")
app.add_typer(pads.app, name="pad")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(version("parkstill"))
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None: ...


def main() -> None:
    try:
        run_command(app)
    except ModuleNotFoundError as error:
        sys.exit(
            f"error: this command needs {error.name}, from the server extra: "
            "run `pip install '.[server]'` in Parkstill's folder"
        )
