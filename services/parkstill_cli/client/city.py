"""The calls for barrier counts, districts and studies, and their answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from parkstill_cli.client.models import IssuedToken, decode
from parkstill_cli.client.transport import Transport

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

type Query = Mapping[str, Any]
"""An area and a period, by the API's names. None leaves one out."""


@dataclass(frozen=True)
class CountsTaken:
    rows: int
    stored: int
    repeated: int
    conflicting: int
    replaced: int
    negative: int
    over_capacity: int
    not_known: int


@dataclass(frozen=True)
class District:
    name: str
    lots: int


@dataclass(frozen=True)
class Overstay:
    lot: str
    space: str
    kind: str
    since: str
    limit_minutes: int
    minutes_over: int


@dataclass(frozen=True)
class Overstays:
    lots: int
    note: str
    overstays: list[Overstay]


@dataclass(frozen=True)
class Figures:
    spaces: int
    occupancy_rate: float | None
    coverage: float
    closed_share: float
    hours_known: float
    hours_above: float
    median_minutes: int | None
    charging_turnover: float | None
    overstay_rate: float | None


@dataclass(frozen=True)
class LotFigures(Figures):
    name: str


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    whole: Figures
    lots: list[LotFigures]


@dataclass(frozen=True)
class AreaName:
    name: str


@dataclass(frozen=True)
class Study:
    area: AreaName
    timezone: str
    threshold: float
    notes: list[str]
    period: Period
    against: Period | None


class CityClient:
    def __init__(self, http: Transport) -> None:
        self._http = http

    def send_counts(self, lot: str, table: bytes) -> CountsTaken:
        return decode(CountsTaken, self._http.json("POST", "lots", lot, "counts", body=table))

    def delete_counts(self, lot: str, start: str, end: str) -> int:
        answer = self._http.json("DELETE", "lots", lot, "counts", start=start, end=end)
        return decode(int, answer["deleted"])

    def issue_barrier_token(self, lot: str) -> IssuedToken:
        return decode(IssuedToken, self._http.json("POST", "lots", lot, "counts", "token"))

    def revoke_barrier_token(self, lot: str) -> None:
        self._http.json("DELETE", "lots", lot, "counts", "token")

    def districts(self) -> list[District]:
        return decode(list[District], self._http.json("GET", "districts"))

    def rename_district(self, name: str, new_name: str) -> None:
        self._http.json("PATCH", "districts", body={"name": name, "new_name": new_name})

    def export_table(self, table: str, query: Query) -> bytes:
        """Fetches one of an area's tables as CSV."""
        return self._http.csv("area", table, **query)

    def overstays(self, query: Query) -> Overstays:
        return decode(Overstays, self._http.json("GET", "area", "overstays", **query))

    def study(self, query: Query) -> Study:
        return decode(Study, self._http.json("GET", "study", **query))

    def study_workbook(self, query: Query) -> bytes:
        return self._http.file(_WORKBOOK, "study", format="xlsx", **query)
