"""A small simulated city, and its figures by the minute, with none of the server's code.

Times are minutes since `FIRST`. The clocks go back on the Sunday, 26 October.
"""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import groupby, pairwise
from statistics import fmean, median_high, median_low
from zoneinfo import ZoneInfo

ZONE = ZoneInfo("Europe/London")
FIRST = datetime(2025, 10, 23, tzinfo=UTC)
MINUTES = 8 * 1440
LOCAL = [(FIRST + timedelta(minutes=n)).astimezone(ZONE) for n in range(MINUTES)]
CHARGING = "Mo-Sa 08:10-18:00; Su 00:30-04:00"


def minute_of(local):
    return (datetime.fromisoformat(local).replace(tzinfo=ZONE) - FIRST) // timedelta(minutes=1)


def is_charged(local):
    start, end = ((0, 30), (4, 0)) if local.weekday() == 6 else ((8, 10), (18, 0))
    return start <= (local.hour, local.minute) < end


@dataclass
class SimulatedLot:
    id: str
    district: str
    placement: str
    spaces: str = ""
    """Its camera's spaces, of which the first is accessible. None where barriers count."""
    limit: int | None = None
    closed: range = range(0)
    sent: dict = field(default_factory=dict)
    """By minute: each space's status, or the barrier's count and capacity."""

    def simulate(self, chance: random.Random):
        at, taken = 0, dict.fromkeys(self.spaces, False)
        while at < MINUTES:
            if self.spaces:
                for n, space in enumerate(self.spaces):
                    # The last space's stays go on for days.
                    taken[space] ^= chance.random() < (0.006 if n == len(taken) - 1 else 0.2)
                self.sent[at] = {s: "occupied" if t else "empty" for s, t in taken.items()}
                if chance.random() < 0.03:
                    self.sent[at][self.spaces[1]] = "unknown"
            else:
                self.sent[at] = (chance.randrange(6, 11), 10 if at < 4000 else 12)
            at += (
                chance.randrange(200, 500) if chance.random() < 0.008 else chance.randrange(14, 22)
            )
        return self

    def by_minute(self):
        """Gives what was last sent at each minute, and whether it still holds."""
        times, held = sorted(self.sent), []
        gaps = [b - a for a, b in pairwise(times)]
        for n, (at, until) in enumerate(pairwise([*times, MINUTES])):
            life = 90 if n < 3 else min(max(3 * median_high(gaps[max(n - 5, 0) : n]), 5), 90)
            held += [(self.sent[at], minute - at < life) for minute in range(at, until)]
        return held

    def states(self, kind):
        """Gives each space's state at each minute."""
        held = self.by_minute()
        wanted = {None: self.spaces, "accessible": self.spaces[:1], "standard": self.spaces[1:]}
        return [
            [
                "closed" if minute in self.closed else sent[space] if holds else "unknown"
                for minute, (sent, holds) in enumerate(held)
            ]
            for space in wanted[kind]
        ]

    def counts(self, kind):
        """Gives the number of spaces in each state at each minute."""
        if self.spaces:
            return [Counter(states) for states in zip(*self.states(kind), strict=True)]
        return [
            {}
            if kind == "accessible"
            else {"closed": size}
            if minute in self.closed
            else {"occupied": cars, "empty": size - cars}
            if holds
            else {"unknown": size}
            for minute, ((cars, size), holds) in enumerate(self.by_minute())
        ]


def grouped(lots, start, end, key, kind=None, only=lambda local: True):
    """Sums space-minutes in each state, by `key` of the minute."""
    groups = defaultdict(Counter)
    for lot in lots:
        counts = lot.counts(kind)
        for minute in range(start, end):
            own = counts[minute]
            groups[key(minute)].update(
                own if only(LOCAL[minute]) else {"closed": sum(own.values())}
            )
    return groups


def rates(sums):
    known = sums["occupied"] + sums["empty"]
    coverage = known / max(known + sums["unknown"], 1)
    return {"occupancy_rate": sums["occupied"] / known if known else None, "coverage": coverage}


def occupancy(lots, start, end, **options):
    quarters = grouped(lots, start, end, lambda minute: minute // 15, **options).values()
    judged = [q["occupancy_rate"] for q in map(rates, quarters) if q["coverage"] >= 0.5]
    whole = sum(quarters, Counter())
    return rates(whole) | {
        "closed_share": whole["closed"] / whole.total(),
        "hours_known": len(judged) / 4,
        "hours_above": sum(rate > 0.85 for rate in judged) / 4,
        "peak_rate": max(judged),
    }


def stays(lots, start, end, kind=None):
    found, lengths, space_days = Counter(), [], 0
    for lot in lots:
        charged = [is_charged(local) or not lot.limit for local in LOCAL]
        day_long = [
            (210 if local.weekday() == 6 else 590) if lot.limit else 1440 for local in LOCAL
        ]
        for states in lot.states(kind):
            seen = [m for m in range(start, end) if states[m] in ("occupied", "empty")]
            space_days += sum(charged[minute] / day_long[minute] for minute in seen)
            for state, run in groupby(range(MINUTES), states.__getitem__):
                minutes = list(run)
                if state != "occupied" or not start <= minutes[0] < end:
                    continue
                arrived, is_long = states[minutes[0] - 1] == "empty", len(minutes) > 2880
                complete = arrived and not is_long and states[minutes[-1] + 1] == "empty"
                lengths += [len(minutes)] * complete
                found.update(
                    arrivals=int(arrived), complete=int(complete), over_two_days=int(is_long)
                )
                found["charged"] += arrived and charged[minutes[0]]
                periods = groupby(minutes[:2880], charged.__getitem__)
                longest = max((len(list(each)) for on, each in periods if on), default=0)
                if lot.limit and arrived and (longest > lot.limit or (longest and complete)):
                    found.update(judged=1, overstays=int(longest > lot.limit))
    return {name: found[name] for name in ("arrivals", "complete", "over_two_days", "judged")} | {
        "mean_minutes": fmean(lengths),
        "median_minutes": median_low(lengths),
        "charging_turnover": found["charged"] / space_days,
        "overstay_rate": found["overstays"] / found["judged"] if found["judged"] else None,
    }
