"""The `parkstill import` command: lots and cameras from one spreadsheet."""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, DataDir, Server, Yes
from parkstill_cli.printing import print_table
from parkstill_core.errors import InputError
from parkstill_core.text.console import warn

if TYPE_CHECKING:
    from parkstill_cli.client.models import ImportPlan, PlannedCamera
    from parkstill_cli.rollout.sheet import Sheet

app = typer.Typer()


@app.command("import", rich_help_panel="Operate")
def import_spreadsheet(
    spreadsheet: Annotated[Path, typer.Argument(help="CSV or XLSX, with a row for each camera.")],
    out: Annotated[Path, typer.Option(help="Gets a folder for each site.")] = Path("sites"),
    address: Annotated[
        str | None,
        typer.Option(help="The server's address as the sites reach it.", show_default="--server"),
    ] = None,
    timezone: Annotated[str | None, typer.Option(help="For new lots that are given none.")] = None,
    preview: Annotated[bool, typer.Option("--preview", help="Change nothing.")] = False,
    yes: Yes = False,
    new_tokens: Annotated[
        list[str] | None,
        typer.Option(metavar="SITE", help="Replace this site's tokens, for a whole new file."),
    ] = None,
    files_lost: Annotated[
        bool, typer.Option("--files-lost", help="Do so for each site that has not started.")
    ] = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Import lots and cameras from a spreadsheet, and write each site's file.

    The cameras' sources and passwords stay on this computer.
    """
    from parkstill_cli.rollout import site_files
    from parkstill_cli.rollout.sheet import read_sheet
    from parkstill_cli.rollout.tables import MAX_BYTES

    reached_at = urlsplit(address := (address or server).rstrip("/"))
    if reached_at.scheme not in ("http", "https") or not reached_at.hostname:
        raise InputError("write the server's address like https://parking.example.org")
    with spreadsheet.open("rb") as file:
        sheet = read_sheet(file.read(MAX_BYTES + 1))
    client = connect_to(server, data_dir)
    plan = client.preview_import(sheet.rows, timezone)
    _show(plan, sheet)
    renewed = _renewed(plan, new_tokens or [], files_lost)
    if renewed:
        warn(f"The present tokens of {', '.join(renewed)} will stop working.")
    if preview:
        return
    if not yes:
        if not sys.stdin.isatty():
            raise InputError(
                "nothing was imported: add --yes, since there is no terminal to ask on"
            )
        typer.confirm("Import this?", abort=True, err=True)

    if plan.cameras:
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
    files = {site: site_files.SiteFile(out / site, address) for site in _by_site(plan) if site}
    for site, cameras in _by_site(client.import_rows(sheet.rows, timezone, renewed)).items():
        if site is None:
            if issued := [camera for camera in cameras if camera.token]:
                path = site_files.add_pushing_cameras(out, address, issued)
                warn(f"{path}: type these into the cameras that have no source.")
        elif (written := files[site].write(cameras, sheet.sources)) is None:
            warn(f"Site {site} keeps its file. For a new one, add --new-tokens {site}.")
        elif written.name == site_files.ADDITIONS:
            warn(f"{written}: add this to the end of the site's own site.toml.")
        else:
            warn(f"{written}: copy it to the site, for `parkstill-edge run --config site.toml`.")
    if plan.cameras and reached_at.hostname in ("localhost", "127.0.0.1", "::1"):
        warn(
            f"The files name the server {address}, which works on this computer only. "
            "For another computer, change that line of its file."
        )


def _show(plan: ImportPlan, sheet: Sheet) -> None:
    """Prints the plan, or else its bad rows, which end the command."""
    if sheet.unused:
        warn(f"These columns are not used: {', '.join(map(repr, sheet.unused))}.")
    if problems := sorted([*sheet.problems, *((bad.row, bad.detail) for bad in plan.problems)]):
        print_table(["row", "problem"], problems)
        raise InputError("nothing was imported: mend those rows, and run this again")
    print_table(
        ["lot", "name", "timezone", "action", "changes"],
        ((x.id, x.details.name, x.details.timezone, x.action, x.changes) for x in plan.lots),
    )
    if cameras := plan.cameras:
        print()
        print_table(
            ["camera", "name", "lot", "site", "action", "changes"],
            ((x.id, x.name, x.lot, x.site or "(pushes)", x.action, x.changes) for x in cameras),
        )
    for subject, planned in (("Lots", plan.lots), ("Cameras", plan.cameras)):
        count = Counter(each.action for each in planned)
        warn(f"{subject}: {count['add']} new, {count['change']} changed, {count['keep']} the same.")
    if blank := [str(row) for row, own in sheet.sources.items() if "" in own.values()]:
        warn(f"No password in row {', '.join(blank)}: fill in source_password on the site.")


def _by_site(plan: ImportPlan) -> dict[str | None, list[PlannedCamera]]:
    sites = defaultdict(list)
    for camera in plan.cameras:
        sites[camera.site].append(camera)
    return sites


def _renewed(plan: ImportPlan, sites: list[str], files_lost: bool) -> list[str]:
    """Returns the cameras that exist, and are to get new tokens."""
    by_site = _by_site(plan)
    if unknown := set(sites) - by_site.keys():
        raise InputError(f"--new-tokens: the spreadsheet has no site {min(unknown)!r}")
    started = {camera.site for camera in plan.cameras if camera.started and camera.site}
    return [
        camera.id
        for camera in plan.cameras
        if camera.action != "add"
        and (
            camera.site in sites or (files_lost and not (camera.started or camera.site in started))
        )
    ]
