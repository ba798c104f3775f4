"""Imports a file of barrier counts, for one lot or many."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache
from itertools import batched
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
    tally: Counter[str]
    refusal: str | None


def import_counts(
    client: ApiClient, data: bytes, lot: str | None, timezone: str | None
) -> Iterator[Imported]:
    """Reads the whole file, and only then sends it lot by lot. A lot's refusal stops no other."""
    known = client.lots()
    target_of = cache(lambda name: _target(name, known, timezone))
    if lot:
        by_name = {lot: read_counts(data, ZoneInfo(target_of(lot).timezone))}
    else:
        by_name = read_many_counts(data, lambda name: ZoneInfo(target_of(name).timezone))
    names: dict[str, str] = {}
    for name in by_name:
        if (other := names.setdefault(target_of(name).id, name)) != name:
            raise InputError(f"the file's lots {other!r} and {name!r} would be one: rename one")
    for name, counts in by_name.items():
        yield _send(client, target_of(name), counts)


def _target(name: str, known: Sequence[Lot], timezone: str | None) -> Target:
    """Finds the lot that a file means: by its id, by its name, or by the id made of that name."""
    plain, made = folded(name), id_from(name)
    found = (
        [lot for lot in known if lot.id == name]
        or [lot for lot in known if lot.id.lower() == plain]
        or [lot for lot in known if folded(lot.name) == plain]
        or [lot for lot in known if lot.id == made]
    )
    if len(found) > 1:
        raise InputError(
            f"{name!r} could be lot {' or '.join(lot.id for lot in found)}: use its id"
        )
    if found:
        return Target(found[0].id, found[0].name, found[0].timezone, is_new=False)
    if timezone is None:
        raise InputError(f"there is no lot {name!r}: give --timezone to add the lots that are new")
    if timezone.lower() not in _zones():
        raise InputError(f"unknown time zone {timezone!r}: use a name like Europe/Rome")
    return Target(made, name, _zones()[timezone.lower()], is_new=True)


def _send(client: ApiClient, lot: Target, counts: list[Count]) -> Imported:
    tally: Counter[str] = Counter()
    try:
        if lot.is_new:
            client.save_lot(lot.id, lot.name, lot.timezone)
        # Newest first, so that a time in the future is refused before anything is stored.
        counts.sort(key=lambda count: -count.at)
        for some in batched(counts, _ROWS_A_REQUEST, strict=False):
            tally.update(asdict(client.city.send_counts(lot.id, write_counts(some))))
    except ParkstillError as error:
        return Imported(lot, tally, str(error))
    return Imported(lot, tally, None)


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}
