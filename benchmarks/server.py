"""Times every route, page and command on a simulated city, and on one of ten times the size.

python -m benchmarks.server [--postgresql] [reads] [pages] [commands] [changes]

It fails if a route or a command is not timed, and ends by naming the slow ones.
"""

import argparse
from contextlib import ExitStack

from benchmarks.operating import time_commands
from benchmarks.pages import time_pages
from benchmarks.routes import time_changes, time_reads
from benchmarks.sites import SCALES, running_site
from benchmarks.timing import print_scales
from tests.services import running_postgres

# In this order, since the later ones change the city. Each is slow past so many milliseconds.
PARTS = {
    "reads": (time_reads, 1000),
    "pages": (time_pages, 1000),
    "commands": (time_commands, 2000),
    "changes": (time_changes, 1000),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="By default all.")
    parser.add_argument("--postgresql", action="store_true", help="By default SQLite.")
    given = parser.parse_args()
    timings = {name: [] for name in PARTS if name in (given.parts or PARTS)}
    with ExitStack() as stack:
        postgres = given.postgresql and stack.enter_context(running_postgres(fsync=True))
        for scale in SCALES:
            with running_site(scale, postgres.new_database() if postgres else "") as server:
                for name, found in timings.items():
                    found.append(PARTS[name][0](server, scale))
    slow = []
    for name, (small, large) in timings.items():
        print_scales(name.capitalize(), small, large)
        slow += [each for each, timing in large.items() if timing.median > PARTS[name][1]]
    if slow:
        print(f"Slow at ten times: {', '.join(slow)}")


if __name__ == "__main__":
    main()
