"""The Curb Data Specification 1.1: events and metrics. A lot is a curb area."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self, TypedDict, get_args
from uuid import UUID, uuid5

import numpy as np
from sqlalchemy import Connection, select

from parkstill_core.errors import InputError
from parkstill_core.text.times import parse_time
from parkstill_server.base import clock
from parkstill_server.feeds.cds_filters import Places
from parkstill_server.insights.patterns import MIN_COVERAGE, sum_groups
from parkstill_server.insights.sessions import Stays
from parkstill_server.occupancy.buckets import local_quarters
from parkstill_server.occupancy.entries import EMPTY_CODE, OCCUPIED_CODE, UNKNOWN_CODE
from parkstill_server.occupancy.lot_totals import lot_totals
from parkstill_server.occupancy.present import Snapshot
from parkstill_server.occupancy.space_rules import split_name
from parkstill_server.occupancy.space_settings import Point, points_of
from parkstill_server.occupancy.stored_changes import lot_changes
from parkstill_server.occupancy.totals import LotReports, reports_of, totals_of
from parkstill_server.sites.lots import Lot, get_lot
from parkstill_server.sites.tables import lots

CSV_TYPE = "application/vnd.cds+csv;version=1.1"
OFFLINE = -1
Metric = Literal["total_sessions", "turnover", "average_dwell_time", "occupancy_percent"]
_EVENT_TYPES = {
    (EMPTY_CODE, OCCUPIED_CODE): "park_start",
    (OCCUPIED_CODE, EMPTY_CODE): "park_end",
    (EMPTY_CODE, UNKNOWN_CODE): "comms_lost",
    (OCCUPIED_CODE, UNKNOWN_CODE): "comms_lost",
    (UNKNOWN_CODE, EMPTY_CODE): "comms_restored",
    (UNKNOWN_CODE, OCCUPIED_CODE): "comms_restored",
}


class SessionRow(TypedDict):
    session_type: str
    event_id_start: UUID | None
    event_id_end: UUID | None
    event_location_start_latitude: float | None
    event_location_start_longitude: float | None
    event_time_start: int | None
    event_time_end: int | None
    curb_area_ids: UUID
    curb_space_id: UUID


class AggregateRow(TypedDict):
    curb_place_type: str
    curb_place_id: UUID
    metric_type: Metric
    date: str
    hour: int
    value: float


@dataclass(frozen=True)
class Curb:
    """One lot as a CDS curb area.

    Every id is derived from the lot's, so it is the same in each answer.
    """

    connection: Connection
    lot: Lot
    area_id: UUID
    wanted: Places

    @classmethod
    def of(cls, connection: Connection, lot_id: str, wanted: Places) -> Self:
        lot = get_lot(connection, lot_id)
        area_id = connection.execute(select(lots.c.uuid).where(lots.c.id == lot_id)).scalar_one()
        return cls(connection, lot, area_id, wanted)

    def events(self, start: int, end: int) -> dict[str, Any]:
        """Returns the arrivals, departures and outages of a range, newest first."""
        end = max(min(end, clock.now()), start)
        changes = lot_changes(self._reports(), start - 1, end).only(self._is_wanted)
        order = np.argsort(-changes.at, kind="stable")
        columns = (changes.place, changes.at, changes.before, changes.after)
        events = [
            self._event(changes.places[place], at, _EVENT_TYPES[before, after])
            for place, at, before, after in zip(*(c[order].tolist() for c in columns), strict=True)
            if (before, after) in _EVENT_TYPES
        ]
        return self._envelope({"events": events})

    def status(self, snapshot: Snapshot) -> dict[str, Any]:
        online = {camera for camera, _ in snapshot.holding()}
        lot_spaces = snapshot.lot_spaces
        wanted = np.array(list(map(self._is_wanted, lot_spaces.places)))
        devices = [
            {
                **self._device(camera.id),
                "sensor_status_is_commissioned": True,
                "sensor_status_is_online": camera in online,
            }
            for camera in lot_spaces.cameras
            if wanted[lot_spaces.columns(camera)].any()
        ]
        return self._envelope({"status": devices})

    def sessions(self, start: int, end: int) -> Iterator[SessionRow]:
        """Returns the sessions that began in a range.

        An arrival or a departure that was not seen has no time and no event.
        """
        stays = Stays.between(self._reports(), start, end, self._is_wanted).in_order()
        places = stays.changes.places
        space_ids = [self._id("space", space) for space in places]
        columns = (stays.place, stays.start, stays.end, stays.arrived, stays.after == EMPTY_CODE)
        for place, first, last, arrived, left in zip(*(c.tolist() for c in columns), strict=True):
            if arrived or left:
                space = places[place]
                latitude, longitude = self._point(space) or (None, None)
                yield {
                    "session_type": "parking",
                    "event_id_start": self._id("park_start", first, space) if arrived else None,
                    "event_id_end": self._id("park_end", last, space) if left else None,
                    "event_location_start_latitude": latitude,
                    "event_location_start_longitude": longitude,
                    "event_time_start": first if arrived else None,
                    "event_time_end": last if left else None,
                    "curb_area_ids": self.area_id,
                    "curb_space_id": space_ids[place],
                }

    def aggregates(self, start: int, end: int, fewest_stays: int = 1) -> Iterator[AggregateRow]:
        """Returns the lot's metrics, or one space's, by local hour.

        An hour that the clocks repeat is one row. One with under `fewest_stays` has no dwell time.
        """
        stays = Stays.between(self._reports(), start, end, self._is_wanted)
        place_type, place_id = next(iter(self.wanted.ids.items()), ("area", self.area_id))
        is_lot = (place_type, place_id) == ("area", self.area_id)
        if not (is_lot or any(map(self._is_wanted, stays.changes.places))):
            return
        edges, local = local_quarters(start, end, self.lot.zone)
        hours, hour_of = np.unique(local // clock.HOUR, return_inverse=True)
        seen = totals_of(stays.changes, edges)
        totals = lot_totals(self.connection, self.lot.id, edges)[0] if is_lot else seen
        occupied, empty, capacity = sum_groups(totals, hour_of, len(hours))
        has_stays = sum_groups(seen, hour_of, len(hours))[2] > 0
        known = occupied + empty
        began_in = hour_of[np.searchsorted(edges, stays.start, "right") - 1]
        arrivals, complete, minutes = (
            np.bincount(began_in, weights, len(hours))
            for weights in (stays.arrived, stays.complete, stays.minutes * stays.complete)
        )
        values = np.stack(
            [
                arrivals,
                arrivals * clock.HOUR / np.bincount(hour_of, np.diff(edges)),
                minutes / complete.clip(1) * (complete >= fewest_stays),
                100 * occupied / known.clip(1),
            ]
        ).round(3)
        values[:, (known == 0) | (known < MIN_COVERAGE * capacity)] = OFFLINE
        values[:-1, ~has_stays] = OFFLINE  # Barrier counts give the occupancy alone.
        for n, moment in enumerate(hours.astype("datetime64[h]").tolist()):
            for metric, value in zip(get_args(Metric), values[:, n].tolist(), strict=True):
                if metric != "average_dwell_time" or value:  # No stay has no mean.
                    yield {
                        "curb_place_type": place_type,
                        "curb_place_id": place_id,
                        "metric_type": metric,
                        "date": moment.date().isoformat(),
                        "hour": moment.hour,
                        "value": int(value) if value.is_integer() else value,
                    }

    def _reports(self) -> LotReports:
        return reports_of(self.connection, self.lot.id)

    def _is_wanted(self, space: str) -> bool:
        return self.wanted.hold(self.area_id, self._id("space", space))

    def _event(self, space: str, at: int, event_type: str) -> dict[str, Any]:
        event = {
            "event_id": self._id(event_type, at, space),
            "event_type": event_type,
            "event_time": at,
            "event_publication_time": at,
            "curb_area_ids": [self.area_id],
            "curb_space_id": self._id("space", space),
            **self._device(split_name(space)[0]),
        }
        if point := self._point(space):
            event["event_location"] = {"type": "Point", "coordinates": point[::-1]}
        return event

    def _device(self, camera_id: str) -> dict[str, Any]:
        return {
            "data_source_type": "camera",
            "data_source_device_id": self._id("camera", camera_id),
        }

    def _envelope(self, data: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "version": "1.1.0",
            "time_zone": self.lot.timezone,
            "last_updated": clock.now(),
            "currency": "XXX",  # Required, though no price is given: ISO 4217's code for none.
            "data": data,
        }

    def _id(self, *parts: object) -> UUID:
        return uuid5(self.area_id, "/".join(map(str, parts)))

    def _point(self, space: str) -> Point | None:
        latitude, longitude = self._points.get(space, (self.lot.latitude, self.lot.longitude))
        return None if latitude is None or longitude is None else (latitude, longitude)

    @cached_property
    def _points(self) -> dict[str, Point]:
        return points_of(self.connection, [self.lot.id])[self.lot.id]


def event_hour(text: str | None) -> tuple[int, int]:
    """Returns the UTC hour that `event_time` names, or the last 60 minutes."""
    if text is None:
        return clock.now() - clock.HOUR, clock.now()
    if not re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d", text):
        raise InputError("event_time is an hour in UTC: write it like 2026-03-02T08")
    start = clock.instant(parse_time(f"{text}:00Z"))
    return start, start + clock.HOUR
