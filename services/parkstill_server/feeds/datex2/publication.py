"""What both publications share: their envelope, their elements, and the records that they name."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from parkstill_core.text.times import format_time
from parkstill_server.base import clock
from parkstill_server.feeds.lot_status import LotStatus, total_of
from parkstill_server.occupancy.space_statuses import KindCounts

MEDIA_TYPE = "application/xml"
TABLE_ID = "lots"
_NAMESPACES = {
    f"xmlns:{prefix}": f"http://datex2.eu/schema/3/{name}"
    for prefix, name in {
        "d2": "d2Payload",
        "com": "common",
        "fac": "facilities",
        "loc": "locationReferencing",
        "locx": "locationExtension",
        "prk": "parking",
    }.items()
} | {"xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance"}
# XML cannot hold these in any form.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_UNKNOWN_COUNTRY = "ZZ"

type Content = Element | str | float | None


@dataclass(frozen=True)
class Record:
    """A lot as the table has it. Each kind of space other than standard is a part of it."""

    status: LotStatus

    @cached_property
    def version(self) -> str:
        """Changes whenever what the table says of the lot does."""
        status = self.status
        totals = [total_of(counts) for counts in (status.counts, *status.kinds)]
        kinds = [counts["kind"] for counts in status.kinds]
        return _digest([vars(status.lot) | {"published": None}, totals, kinds, status.is_counted])

    def id_of(self, part: KindCounts | None = None) -> str:
        return f"{self.status.lot.id}:{part['kind']}" if part else self.status.lot.id

    def reference(self, tag: str, part: KindCounts | None = None) -> Element:
        return node(
            tag, targetClass="fac:FacilityObject", id=self.id_of(part), version=self.version
        )


def table_version(records: Sequence[Record]) -> str:
    return _digest([record.version for record in records])


def node(tag: str, /, *content: Content, xsi: str | None = None, **attributes: str) -> Element:
    """Builds an element from its children or its text. A child that is None is left out."""
    element = Element(tag, attributes | ({"xsi:type": xsi} if xsi else {}))
    for each in content:
        if isinstance(each, Element):
            element.append(each)
        elif each is not None:
            element.text = _FORBIDDEN.sub("\ufffd", str(each))
    return element


def words(tag: str, text: str) -> Element:
    """Builds a multilingual string. Its language is not known, and is left unsaid."""
    return node(tag, node("com:values", node("com:value", text)))


def time_node(tag: str, at: int) -> Element:
    return node(tag, format_time(clock.moment(at - at % clock.SECOND)))


def publication(kind: str, city: str, records: Sequence[Record], *content: Element) -> bytes:
    """Writes a publication. Its creator is the city, in the country of its lots' time zone."""
    countries = (_countries().get(record.status.lot.timezone) for record in records)
    payload = node(
        "d2:payload",
        time_node("com:publicationTime", clock.now()),
        node(
            "com:publicationCreator",
            node("com:country", next(filter(None, countries), _UNKNOWN_COUNTRY)),
            node("com:nationalIdentifier", city),
        ),
        *content,
        xsi=f"prk:{kind}",
        lang="en",
        modelBaseVersion="3",
        **_NAMESPACES,
    )
    written: bytes = tostring(payload, "UTF-8", xml_declaration=True)
    return written


def header() -> Element:
    return node("prk:headerInformation", node("com:informationStatus", "real"))


def _digest(value: object) -> str:
    return str(int.from_bytes(hashlib.blake2s(repr(value).encode(), digest_size=6).digest()))


@cache
def _countries() -> dict[str, str]:
    lines = (files("tzdata") / "zoneinfo" / "zone.tab").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {zone: country for country, _, zone, *_ in rows}
