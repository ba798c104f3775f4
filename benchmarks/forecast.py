"""Scores the forecast on the last 14 days of Birmingham's car parks, or of simulated ones.

python -m benchmarks.forecast birmingham FILE [--earlier] [--every N]
python -m benchmarks.forecast simulated [--every N]

Birmingham's forecasts are made by the route's own `predict`, from the counts up to their start.
The simulated lots are open all night. All their counts are posted to a real server, which is then
asked for each forecast with `from`.
"""

import argparse
import csv
import tempfile
from collections import defaultdict
from datetime import datetime
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from benchmarks.timing import print_table
from parkstill_server.base import clock
from parkstill_server.forecasts.grid import HISTORY_DAYS, STEP, STEPS_A_DAY, Series, wall_clock
from parkstill_server.forecasts.model import Prediction, predict
from tests.server.conftest import locate, post_counts
from tests.server.forecasts.counted_lots import text
from tests.servers import running_server
from tests.simulated_lots import TICK, USES, ZONE, simulate

HORIZONS = {"30 min": 1, "1 h": 2, "3 h": 6, "6 h": 12, "12 h": 24, "24 h": 48}
WEEK = 7 * STEPS_A_DAY
# The typical week is moved by whichever of these shares of the gap turns out best at a horizon.
GAP_SHARES = np.linspace(0, 1, 11)
SCORED_DAYS = 14
MINUTES_APART = (5, 30, 60)
CAPACITIES = (40, 200, 900)
LONDON = ZoneInfo("Europe/London")


class Lot(NamedTuple):
    series: Series
    capacity: int
    zone: ZoneInfo


def birmingham(path):
    """Gives each car park, with its counts put on the nearest half hour."""
    counts, capacities = defaultdict(dict), {}
    for lot, capacity, cars, time in list(csv.reader(Path(path).read_text().splitlines()))[1:]:
        at = clock.instant(datetime.fromisoformat(time).replace(tzinfo=LONDON))
        capacities[lot] = int(capacity)
        if int(cars) >= 0:
            counts[lot][round(at / STEP) * STEP] = int(cars)
    for lot, capacity in capacities.items():
        at, cars = np.array(sorted(counts[lot].items())).T
        yield Lot(Series(at, (cars / capacity).clip(max=1)), capacity, LONDON)


def simulated(use, minutes_apart, capacity, seed):
    """Gives a lot whose counts have six outages of up to two days."""
    at, cars = simulate(use, capacity, seed=seed)
    chance = np.random.default_rng(seed)
    kept = at % (minutes_apart * clock.MINUTE) == 0
    for start in chance.integers(len(at), size=6):
        kept[start : start + chance.integers(clock.HOUR, 2 * clock.DAY) // TICK] = False
    return Lot(Series(at[kept], cars[kept] / capacity), capacity, ZONE)


def by_function(lot, now, horizons):
    known = (now - HISTORY_DAYS * clock.DAY <= lot.series.at) & (lot.series.at <= now)
    past = Series(lot.series.at[known], lot.series.share[known])
    full_at = np.full(len(horizons), 1 - 0.5 / lot.capacity)
    return predict(past, lot.zone, now + STEP * horizons, full_at)


def by_route(server, lot_id, lot, now, horizons):
    steps = server.get(f"lots/{lot_id}/forecast", **{"from": text(now), "hours": 24})["steps"]
    cars, low, high, chance, past_error = (
        np.array([steps[horizon - 1][name] for horizon in horizons], float)
        for name in ("occupied", "low", "high", "chance_of_space", "past_error")
    )
    size = lot.capacity
    return Prediction(cars / size, low / size, high / size, chance, past_error / size)


def score(lot, forecast, start, end, every):
    """Gives a row for each forecast of a time in the range, if it and three baselines are known."""
    at, shares = (each[lot.series.at % STEP == 0] for each in lot.series)
    # The baselines go by the wall clock, as the forecast does.
    slots = dict(zip(at.tolist(), (wall_clock(at, lot.zone) // STEP).tolist(), strict=True))
    truths = dict(zip(slots, shares, strict=True))
    share = defaultdict(lambda: np.nan, zip(slots.values(), shares, strict=True))

    def typical(slot):
        weeks = [each for n in range(1, 5) if not np.isnan(each := share[slot - n * WEEK])]
        return np.mean(weeks) if weeks else np.nan

    for now in at[(start - clock.DAY <= at) & (at < end)][::every].tolist():
        ahead = {h: now + h * STEP for h in HORIZONS.values()}
        ahead = {h: then for h, then in ahead.items() if then in slots and start <= then < end}
        found = ahead and forecast(lot, now, np.array(list(ahead)))
        for k, (horizon, then) in enumerate(ahead.items() if found else ()):
            truth, gap = truths[then], truths[now] - typical(slots[now])
            moved = np.clip(typical(slots[then]) + GAP_SHARES * gap, 0, 1)
            guesses = np.array([truths[now], share[slots[then] - WEEK], found.share[k], *moved])
            if not np.isnan(guesses).any():
                holds = found.low[k] - 1e-9 <= truth <= found.high[k] + 1e-9
                errors = 100 * abs(guesses - truth)
                said = 100 * found.past_error[k]
                yield horizon, found.chance_of_space[k], truth < 1, holds, said, *errors


def print_errors(subject, groups):
    """Prints the mean errors, in points of occupancy, for each group of rows."""
    table = []
    for name, rows in groups.items():
        holds, said, now, week, ours = np.nanmean(rows[:, 3:8], axis=0)
        by_horizon = (rows[rows[:, 0] == horizon, 8:] for horizon in HORIZONS.values())
        moved = sum(each.sum(0).min() for each in by_horizon) / len(rows)
        errors = [f"{each:.2f}" for each in (now, week, moved, ours, said)]
        table.append([name, len(rows), *errors, f"{1 - ours / moved:.1%}", f"{holds:.1%}"])
    header = ["Forecasts", "As now", "As last week", "Moved week", "Parkstill", "Its past error"]
    print_table([subject, *header, "Less than moved", "In range"], table)


def report(rows):
    by_horizon = {name: rows[rows[:, 0] == horizon] for name, horizon in HORIZONS.items()}
    print_errors("Ahead", {name: own for name, own in by_horizon.items() if len(own)})
    chance, found = rows[~np.isnan(rows[:, 1]), 1:3].T
    bands = np.digitize(chance, [0.1, 0.5, 0.9])
    table = [
        [name, own.sum(), f"{chance[own].mean():.1%}", f"{found[own].mean():.1%}"]
        for band, name in enumerate(["Under 10%", "10 to 50%", "50 to 90%", "Over 90%"])
        if (own := bands == band).any()
    ]
    print_table(["Chance of a space", "Forecasts", "Said", "There was one"], table)


def last_days(lots):
    end = (max(lot.series.at[-1] for lot in lots) // clock.DAY + 1) * clock.DAY
    return end - SCORED_DAYS * clock.DAY, end


def score_birmingham(path, earlier, every):
    lots = list(birmingham(path))
    start, end = last_days(lots)
    if earlier:
        start, end = start - 28 * clock.DAY, start
    report(np.array([row for lot in lots for row in score(lot, by_function, start, end, every)]))


def score_simulated(every):
    rows, groups = [], defaultdict(list)
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server(Path(folder), "--no-jobs") as server,
    ):
        for seed, (use, minutes) in enumerate(product(USES, MINUTES_APART)):
            # Each use has each size, and the sizes move among the spacings.
            lot = simulated(use, minutes, CAPACITIES[(seed + seed // 3) % 3], seed)
            locate(server, lot_id := f"{use}-{minutes}", timezone=ZONE.key)
            cars = (lot.series.share * lot.capacity).round().astype(int)
            counts = zip(map(text, lot.series.at), cars, strict=True)
            post_counts(server, [(*count, lot.capacity) for count in counts], lot_id)
            own = list(score(lot, partial(by_route, server, lot_id), *last_days([lot]), every))
            for group in (rows, groups[use], groups[f"every {minutes} min"]):
                group.extend(own)
    report(np.array(rows))
    names = [*USES, *(f"every {minutes} min" for minutes in MINUTES_APART)]
    print_errors("Lots", {name: np.array(groups[name]) for name in names})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lots", choices=["birmingham", "simulated"])
    parser.add_argument("file", nargs="?", help="Birmingham's counts, as published")
    parser.add_argument("--earlier", action="store_true", help="the 28 days before the last 14")
    parser.add_argument("--every", type=int, default=1, help="start from every Nth count")
    options = parser.parse_args()
    if options.lots == "birmingham":
        score_birmingham(options.file, options.earlier, options.every)
    else:
        score_simulated(options.every)


if __name__ == "__main__":
    main()
