"""Scores the forecast on Birmingham's car parks and on simulated ones that are open all night.

python -m benchmarks.forecast birmingham FILE [--earlier] [--as-timed] [--every N]
python -m benchmarks.forecast simulated [--every N]

Each forecast is made by the route's own `predict`, from the counts up to its start.
"""

import argparse
import csv
from collections import defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

from benchmarks.timing import print_table
from parkstill_server.base import clock
from parkstill_server.forecasts.grid import HISTORY_DAYS, STEP, Series, wall_clock
from parkstill_server.forecasts.model import predict
from tests.simulated_lots import USES, ZONE, simulate

HORIZONS = {"30 min": 1, "1 h": 2, "3 h": 6, "6 h": 12, "24 h": 48}
WEEK = 7 * 48
# The typical week is moved by whichever of these shares of the gap turns out best at a horizon.
GAP_SHARES = np.linspace(0, 1, 11)
SCORED_DAYS = 14
LONDON = ZoneInfo("Europe/London")


def birmingham(path, as_timed):
    """Gives each car park's series and capacity. Counts are put on the nearest half hour."""
    counts, capacities = defaultdict(dict), {}
    with open(path) as file:  # noqa: PTH123
        for lot, capacity, cars, time in list(csv.reader(file))[1:]:
            at = clock.instant(datetime.fromisoformat(time).replace(tzinfo=LONDON))
            capacities[lot] = int(capacity)
            if int(cars) >= 0:
                counts[lot][at if as_timed else round(at / STEP) * STEP] = int(cars)
    for lot, capacity in capacities.items():
        at, cars = np.array(sorted(counts[lot].items())).T
        yield Series(at, (cars / capacity).clip(max=1)), capacity


def simulated(every_minutes):
    """Gives lots of each use and three sizes, each with six outages of up to two days."""
    for seed, (use, capacity) in enumerate((u, c) for u in USES for c in (30, 200, 900)):
        at, cars = simulate(use, capacity, seed=seed)
        chance = np.random.default_rng(seed)
        kept = at % (every_minutes * clock.MINUTE) == 0
        for start in chance.integers(len(at), size=6):
            kept[start : start + chance.integers(12, 576)] = False
        yield Series(at[kept], cars[kept] / capacity), capacity


def score(series, capacity, zone, start, end, every):
    """Gives a row for each forecast of a time in the range, if it and three baselines are known."""
    local = wall_clock(series.at, zone)
    slots = np.round(local / STEP).astype(int)
    # The count nearest to each half hour stands for it.
    index = {slots[n]: n for n in np.argsort(-abs(local - slots * STEP), kind="stable")}
    share = defaultdict(lambda: np.nan, {slot: series.share[n] for slot, n in index.items()})

    def typical(slot):
        weeks = [each for n in range(1, 5) if not np.isnan(each := share[slot - n * WEEK])]
        return np.mean(weeks) if weeks else np.nan

    starts = sorted(n for n in index.values() if start - clock.DAY <= series.at[n] < end)
    for n in starts[::every]:
        now, slot = series.at[n], slots[n]
        wanted = [h for h in HORIZONS.values() if slot + h in index]
        wanted = [h for h in wanted if max(now, start) < series.at[index[slot + h]] < end]
        if not wanted:
            continue
        first = np.searchsorted(series.at, now - HISTORY_DAYS * clock.DAY)
        past = Series(series.at[first : n + 1], series.share[first : n + 1])
        # Across a change of clocks, the same wall-clock time is an hour nearer or further.
        shifts = local - series.at
        moments = [now + h * STEP + shifts[n] - shifts[index[slot + h]] for h in wanted]
        found = predict(past, zone, np.array(moments), np.full(len(moments), 1 - 0.5 / capacity))
        for k, h in enumerate(wanted if found else []):
            truth = share[slot + h]
            moved = np.clip(typical(slot + h) + GAP_SHARES * (share[slot] - typical(slot)), 0, 1)
            guesses = np.array([share[slot], share[slot + h - WEEK], found.share[k], *moved])
            if not np.isnan(guesses).any():
                holds = found.low[k] - 1e-9 <= truth <= found.high[k] + 1e-9
                errors = 100 * abs(guesses - truth)
                said = 100 * found.past_error[k]
                yield h, found.chance_of_space[k], truth < 1, holds, said, *errors


def report(subject, rows):
    rows, table = np.array(rows), []
    for name, horizon in HORIZONS.items():
        if len(own := rows[rows[:, 0] == horizon]):
            holds, said, now, week, ours, *by_share = np.nanmean(own[:, 3:], axis=0)
            moved = min(by_share)
            errors = [f"{each:.2f}" for each in (now, week, moved, ours, said)]
            table.append([name, len(own), *errors, f"{1 - ours / moved:.1%}", f"{holds:.1%}"])
    header = ["Forecasts", "As now", "As last week", "Moved week", "Parkstill", "Its past error"]
    print_table([subject, *header, "Less than moved", "In range"], table)
    chance, found = rows[~np.isnan(rows[:, 1]), 1:3].T
    bands = np.digitize(chance, [0.1, 0.5, 0.9])
    table = [
        [name, own.sum(), f"{chance[own].mean():.1%}", f"{found[own].mean():.1%}"]
        for band, name in enumerate(["Under 10%", "10 to 50%", "50 to 90%", "Over 90%"])
        if (own := bands == band).any()
    ]
    print_table(["Chance of a space", "Forecasts", "Said", "There was one"], table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lots", choices=["birmingham", "simulated"])
    parser.add_argument("file", nargs="?", help="Birmingham's counts, as published")
    parser.add_argument("--earlier", action="store_true", help="the 28 days before the last 14")
    parser.add_argument("--as-timed", action="store_true", help="leave each count at its time")
    parser.add_argument("--every", type=int, default=1, help="start from every Nth half hour")
    options = parser.parse_args()
    if options.lots == "birmingham":
        sets = {"Birmingham": (list(birmingham(options.file, options.as_timed)), LONDON)}
    else:
        sets = {f"Simulated, every {n} min": (list(simulated(n)), ZONE) for n in (5, 60)}
    for subject, (lots, zone) in sets.items():
        end = (max(series.at[-1] for series, _ in lots) // clock.DAY + 1) * clock.DAY
        start = end - SCORED_DAYS * clock.DAY
        if options.earlier:
            start, end = start - 28 * clock.DAY, start
        rows = [row for lot in lots for row in score(*lot, zone, start, end, options.every)]
        report(subject, rows)


if __name__ == "__main__":
    main()
