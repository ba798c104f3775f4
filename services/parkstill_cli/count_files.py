"""Imports a file of barrier counts, for one lot or many."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import date, datetime
from functools import cache, partial
from itertools import batched
from operator import attrgetter
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from parkstill_cli.client.api import ApiClient
from parkstill_cli.client.models import Lot
from parkstill_core.errors import InputError, ParkstillError
from parkstill_core.text.names import folded, id_from
from parkstill_core.wire.count_csv import Count, read_counts, read_many_counts, write_counts

# Well within the server's limit on a body.
_ROWS_A_REQUEST = 150_000


class Target(NamedTuple):
    """The lot that some of a file's rows go to."""

    id: str
    name: str
    timezone: str
    is_new: bool


class Imported(NamedTuple):
    lot: Target
    days: tuple[date, date]
    """The local days of its first count and its last."""
    tally: Counter[str]
    refusal: str | None


def import_counts(
    client: ApiClient, data: bytes, lot: str | None, timezone: str | None
) -> Iterator[Imported]:
    """Reads the whole file, and only then sends it lot by lot. A lot's refusal stops no other."""
    target_of = cache(partial(_target, _by_any_name(client.lots()), timezone and _zone(timezone)))
    if lot:
        by_name = {lot: read_counts(data, ZoneInfo(target_of(lot).timezone))}
    else:
        by_name = read_many_counts(data, lambda name: ZoneInfo(target_of(name).timezone))
    names: dict[str, str] = {}
    for name in list(by_name):
        if (other := names.setdefault(target_of(name).id, name)) != name:
            if folded(other) != folded(name):
                raise InputError(f"the file's lots {other!r} and {name!r} would be one: rename one")
            by_name[other] += by_name.pop(name)
    for name, counts in by_name.items():
        yield _send(client, target_of(name), counts)


def _zone(timezone: str) -> str:
    for name in available_timezones():
        if name.lower() == timezone.lower():
            return name
    raise InputError(f"unknown time zone {timezone!r}: use a name like Europe/Rome")


def _by_any_name(lots: Sequence[Lot]) -> dict[str, list[Lot]]:
    found = defaultdict(list)
    for lot in lots:
        for name in {lot.id.lower(), folded(lot.name)}:
            found[name].append(lot)
    return found


def _target(known: Mapping[str, list[Lot]], timezone: str | None, name: str) -> Target:
    """Finds the lot that a file means: by its id, by its name, or by the id made of that name."""
    made, alike = id_from(name), known.get(folded(name), [])
    found = (
        [lot for lot in alike if lot.id == name]
        or alike
        or [lot for lot in known.get(made, []) if lot.id == made]
    )
    if len(found) > 1:
        raise InputError(
            f"{name!r} could be lot {' or '.join(lot.id for lot in found)}: use its id"
        )
    if found:
        return Target(found[0].id, found[0].name, found[0].timezone, is_new=False)
    if not timezone:
        raise InputError(f"there is no lot {name!r}: give --timezone to add the lots that are new")
    return Target(made, name, timezone, is_new=True)


def _send(client: ApiClient, lot: Target, counts: list[Count]) -> Imported:
    # Newest first, so that a time in the future is refused before anything is stored.
    counts.sort(key=attrgetter("at"), reverse=True)
    last, first = (
        datetime.fromtimestamp(counts[n].at / 1000, ZoneInfo(lot.timezone)).date() for n in (0, -1)
    )
    tally: Counter[str] = Counter()
    try:
        if lot.is_new:
            client.save_lot(lot.id, lot.name, lot.timezone)
        for some in batched(counts, _ROWS_A_REQUEST, strict=False):
            tally.update(asdict(client.city.send_counts(lot.id, write_counts(some))))
    except ParkstillError as error:
        return Imported(lot, (first, last), tally, str(error))
    return Imported(lot, (first, last), tally, None)
