"""Real cameras' true statuses, against a calculation that shares no code with the server's."""

import csv
import statistics
from bisect import bisect_right
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from zoneinfo import ZoneInfo

import pytest

from parkstill_core.layouts.files import read_layout
from parkstill_server.occupancy import changes
from tests.server.conftest import on_one_database

HOUR = 3600


class TrueCamera:
    """Each report's time, end and statuses, in seconds, by the rules in docs/planning.md."""

    def __init__(self, folder, zone):
        self.layout = read_layout(folder / "layout.json")
        self.stated = defaultdict(dict)
        with (folder / "truth.csv").open() as file:
            for row in csv.DictReader(file):
                digits = "".join(filter(str.isdigit, row["frame"])).ljust(14, "0")
                local = datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=ZoneInfo(zone))
                self.stated[int(local.timestamp())][row["space_id"]] = row["status"]
        self.times, self.ends, self.statuses = sorted(self.stated), [], []
        for n, at in enumerate(self.times):
            gaps = sorted(b - a for a, b in pairwise(self.times[max(n - 5, 0) : n + 1]))
            life = min(max(3 * gaps[len(gaps) // 2], 300), 5400) if len(gaps) >= 3 else 5400
            kept = self.statuses[-1] if n and at <= self.ends[-1] else {}
            self.ends.append(at + life)
            self.statuses.append(kept | self.stated[at])

    def status(self, space, at):
        n = bisect_right(self.times, at) - 1
        holds = n >= 0 and at < self.ends[n]
        return self.statuses[n].get(space, "unknown") if holds else "unknown"

    def replay(self, api, camera, zone):
        api.add_camera(camera, self.layout, timezone=zone)
        rows = [
            f"{iso(at)},{space},{status}"
            for at, statuses in self.stated.items()
            for space, status in statuses.items()
        ]
        body = "\n".join(["observed_at,space_id,status", *rows])
        api.call("POST", f"cameras/{camera}/statuses", content=body)


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def brute_force(cameras, hours):
    """Asks about every space in every span in which nothing can change."""
    moments = sorted({*hours, *(t for each in cameras.values() for t in each.times + each.ends)})
    seen_by = defaultdict(list)
    for name, camera in cameras.items():
        for space in camera.layout.space_ids:
            seen_by[space].append(name)
    seconds, sessions = defaultdict(int), []
    for space, names in seen_by.items():
        spans = []
        for start, end in pairwise(moments):
            said = {cameras[name].status(space, start) for name in names}
            status = next((each for each in ("occupied", "empty") if each in said), "unknown")
            spans.append((status, start, end))
            seconds[start - start % HOUR, status] += end - start
        runs = [(status, list(run)) for status, run in groupby(spans, lambda span: span[0])]
        for before, (status, run), after in zip(runs, runs[1:], runs[2:], strict=False):
            if status == "occupied":
                began = "arrival" if before[0] == "empty" else "outage"
                ended = "departure" if after[0] == "empty" else "outage"
                sessions.append((run[0][1], f"{names[0]}:{space}", run[-1][2], began, ended))
    return seconds, sorted(sessions)


def check_against_brute_force(api, work, cameras):
    first = min(camera.times[0] for camera in cameras.values()) // HOUR * HOUR - HOUR
    last = max(camera.ends[-1] for camera in cameras.values()) // HOUR * HOUR + 2 * HOUR
    hours = range(first, last + 1, HOUR)
    busy = {t // HOUR + n for each in cameras.values() for t in each.times for n in range(-1, 4)}
    seconds, sessions = brute_force(cameras, [hour * HOUR for hour in busy])
    assert sum(each[3:] == ("arrival", "departure") for each in sessions) > 20
    assert any(each[4] == "outage" for each in sessions)

    for _source in ("reports", "rollups"):
        buckets = api.get("lots/lot/history", start=iso(first), end=iso(last))["buckets"]
        for status in ("occupied", "empty"):
            expected = [seconds[hour, status] / HOUR for hour in hours[:-1]]
            assert [bucket[status] for bucket in buckets] == pytest.approx(expected, abs=1e-6)
        work()

    month = int(timedelta(days=30).total_seconds())
    for start in range(first, last, month):
        span = {"start": iso(start), "end": iso(start + month)}
        expected = [each for each in sessions if start <= each[0] < start + month]
        assert [
            (each["start"], each["space"], each["end"], each["began"], each["ended"])
            for each in api.get("lots/lot/sessions", **span, limit=5000)
        ] == [(iso(a), space, iso(b), *ends) for a, space, b, *ends in expected]

        dwell = api.get("lots/lot/dwell", **span)
        minutes = [(s[2] - s[0]) / 60 for s in expected if s[3:] == ("arrival", "departure")]
        assert (dwell["complete"], dwell["cut_by_outage"]) == (
            len(minutes),
            len(expected) - len(minutes),
        )
        assert sum(each["sessions"] for each in dwell["bins"]) == len(minutes)
        if len(minutes) > 1:
            p90 = statistics.quantiles(minutes, n=10, method="inclusive")[-1]
            known = sum(
                length
                for (hour, status), length in seconds.items()
                if status != "unknown" and start <= hour < start + month
            )
            turnover = sum(each[3] == "arrival" for each in expected) / (known / 86400)
            names = ("mean_minutes", "median_minutes", "p90_minutes", "turnover")
            assert [dwell[name] for name in names] == pytest.approx(
                [statistics.mean(minutes), statistics.median(minutes), p90, turnover], abs=1e-3
            )


@pytest.mark.parametrize("camera", ["pucpr", "ufpr05"])
def test_a_replay_equals_brute_force(api, work, data, camera):
    truth = TrueCamera(data / "pklot" / camera, "America/Sao_Paulo")
    truth.replay(api, camera, "America/Sao_Paulo")
    check_against_brute_force(api, work, {camera: truth})


@on_one_database
def test_overlapping_cameras_equal_brute_force(api, work, data, monkeypatch):
    monkeypatch.setattr(changes, "_REPORTS_AT_ONCE", 100)  # So that the seams are tested too.
    cameras = {
        name: TrueCamera(data / "cnr-ext" / name, "Europe/Rome") for name in ("camera1", "camera2")
    }
    for name, truth in cameras.items():
        truth.replay(api, name, "Europe/Rome")
    work()  # Sums the days with the shared slots counted twice.
    shared = api.call("POST", "lots/lot/shared", json={"cameras": list(cameras)})
    one, other = (set(camera.layout.space_ids) for camera in cameras.values())
    assert len(shared) == len(one & other) > 0
    assert api.get("lots/lot/occupancy")["capacity"] == len(one | other)
    check_against_brute_force(api, work, cameras)
