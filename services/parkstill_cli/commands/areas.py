"""The `parkstill area` commands: the figures of the city, a district, a lot or a kind of space."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from zoneinfo import ZoneInfo

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, DataDir, Placement, Server, When
from parkstill_cli.printing import percent, print_fields, print_table
from parkstill_core.text.console import warn

if TYPE_CHECKING:
    from parkstill_cli.client.city import Figures, Study

app = typer.Typer(
    no_args_is_help=True, help="Study the city, a district, a lot or a kind of space."
)

District = Annotated[str | None, typer.Option(show_default="the whole city")]
Kind = Annotated[
    Literal["standard", "accessible", "charging", "loading"] | None,
    typer.Option(help="Spaces of this kind alone."),
]
Threshold = Annotated[float | None, typer.Option(help="Full above this.", show_default="0.85")]
Table = Literal["history", "week", "peaks", "stays", "overstays"]


@app.command()
def study(
    district: District = None,
    lot: str | None = None,
    placement: Placement = None,
    kind: Kind = None,
    start: When = None,
    end: When = None,
    year_before: Annotated[
        bool, typer.Option("--year-before", help="Compare with the same dates a year before.")
    ] = False,
    against_start: When = None,
    against_end: When = None,
    during: Annotated[
        Literal["all", "opening_hours", "charging_hours"],
        typer.Option(help="The hours whose occupancy counts."),
    ] = "opening_hours",
    threshold: Threshold = None,
    xlsx: Annotated[Path | None, typer.Option(help="Write all of it to this workbook.")] = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Print a study's main figures, or write the whole as XLSX. By default over 28 days."""
    query = {
        **_area(district, lot, placement, kind),
        "start": start,
        "end": end,
        "during": during,
        "threshold": threshold,
        "against": "year_before" if year_before else None,
        "against_start": against_start,
        "against_end": against_end,
    }
    client = connect_to(server, data_dir).city
    if xlsx:
        xlsx.write_bytes(client.study_workbook(query))
        warn(f"Wrote {xlsx}.")
    else:
        _print_study(client.study(query))


@app.command()
def export(
    table: Table,
    district: District = None,
    lot: str | None = None,
    placement: Placement = None,
    kind: Kind = None,
    start: When = None,
    end: When = None,
    step: Annotated[str | None, typer.Option(help="For history.", show_default="1h")] = None,
    by_lot: Annotated[
        bool, typer.Option("--by-lot", help="For history: each lot's rows, and not their sum.")
    ] = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Print one of an area's tables as CSV."""
    query = {"start": start, "end": end, "step": step, "by_lot": by_lot or None}
    client = connect_to(server, data_dir).city
    sys.stdout.buffer.write(
        client.export_table(table, _area(district, lot, placement, kind) | query)
    )


@app.command()
def overstays(
    district: District = None,
    lot: str | None = None,
    placement: Placement = None,
    kind: Kind = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """List the spaces that are occupied past the time limit now."""
    found = connect_to(server, data_dir).city.overstays(_area(district, lot, placement, kind))
    print_fields(
        found.overstays, ["lot", "space", "kind", "since", "limit_minutes", "minutes_over"]
    )
    warn(found.note if found.lots else "No lot here has both a time limit and a camera.")


@app.command()
def districts(server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """List the districts. A lot joins one by `parkstill lot set`."""
    print_fields(connect_to(server, data_dir).city.districts(), ["name", "lots"])


@app.command()
def rename(
    district: str, new_name: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Rename a district. Given another's name, it becomes part of that one."""
    connect_to(server, data_dir).city.rename_district(district, new_name)
    warn(f"District {district} is now {new_name}.")


def _area(
    district: str | None, lot: str | None, placement: str | None, kind: str | None
) -> dict[str, object]:
    return {"district": district, "lot": lot, "placement": placement, "kind": kind}


def _print_study(study: Study) -> None:
    above = f"hours_above_{study.threshold * 100:g}%"
    header = ["spaces", "occupancy", "seen", above, "median_stay_min", "turnover", "overstays"]
    for period in filter(None, (study.period, study.against)):
        start, end = (at.astimezone(ZoneInfo(study.timezone)) for at in (period.start, period.end))
        print(f"From {start:%Y-%m-%d %H:%M} until {end:%Y-%m-%d %H:%M}, {study.timezone}")
        rows = [(study.area.name, period.whole)]
        rows += [(f"  {lot.name}", lot) for lot in period.lots if len(period.lots) > 1]
        print_table(["", *header], ([name, *_cells(figures)] for name, figures in rows))
        print()
    print(*study.notes, sep="\n")


def _cells(figures: Figures) -> list[object]:
    if figures.closed_share == 1:
        return [figures.spaces, "closed", *[None] * 5]
    return [
        figures.spaces,
        percent(figures.occupancy_rate),
        percent(figures.coverage),
        figures.hours_above if figures.hours_known else None,
        figures.median_minutes,
        figures.charging_turnover,
        percent(figures.overstay_rate),
    ]
