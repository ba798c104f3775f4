"""What the server's benchmarks share: repeating a measurement, and printing its table."""

import statistics
import sys
import time
from typing import NamedTuple

import numpy as np

RUNS = 5


class Timing(NamedTuple):
    """In milliseconds."""

    first: float
    median: float


def milliseconds(action, *arguments, **options):
    started = time.perf_counter()
    action(*arguments, **options)
    return (time.perf_counter() - started) * 1000


def repeated(measure, runs=RUNS):
    """`measure` takes the run's number and gives its milliseconds. The median skips the first."""
    first, *later = map(measure, range(1 + runs))
    return Timing(first, statistics.median(later))


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(c if isinstance(c, str) else f"{c:,.0f}" for c in cells), "|")
    print()


def print_delays(subject, delays):
    """`delays` maps names to lists of seconds."""
    rows = [
        [name, f"{len(each):,}", *(f"{ms:.1f}" for ms in np.percentile(each, [50, 99, 100]) * 1000)]
        for name, each in delays.items()
    ]
    print_table([subject, "Requests", "Median, ms", "p99", "Worst"], rows)


def print_scales(subject, small, large):
    """Each of the two maps names to their timings."""
    print_table(
        [f"{subject}, ms", "Usual", "Ten times", "Ten times, first run"],
        [
            [f"`{name}`", small[name].median, large[name].median, large[name].first]
            for name in small
        ],
    )


def require_all(wanted, covered):
    if missing := sorted(set(wanted) - set(covered)):
        sys.exit(f"not timed: {', '.join(missing)}")


def require_within(limit_ms, timings):
    if slow := [name for name, timing in timings.items() if timing.median > limit_ms]:
        sys.exit(f"over {limit_ms} ms: {', '.join(slow)}")
