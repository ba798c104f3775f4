"""Uploads and queries with the server idle and while a student trains, on a simulated lot.

python -m benchmarks.responsiveness
"""

import tempfile
import time
from pathlib import Path

from benchmarks.timing import print_delays
from parkstill_cli.demo.replay import simulated_replay
from parkstill_cli.demo.simulation import SimulatedLot
from tests.deploy.conftest import running_deployment
from tests.servers import wait_until
from tests.services import running_postgres


def measure(server, frame, keep_going):
    """The frames go to a camera with no layout, so that they add no labelling."""
    calls = {
        "upload": lambda: server.post_frame("other", frame).raise_for_status(),
        "occupancy": server.counts,
    }
    delays = {name: [] for name in calls}
    while keep_going():
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            delays[name].append(time.perf_counter() - start)
        time.sleep(0.03)
    return delays


def run(server, replay):
    server.add_camera("cam", SimulatedLot().layout, days=4)
    server.add_camera("other")
    frame = replay.days[0][0].data()
    for shot in (shot for day in replay.days[:4] for shot in day):
        server.post_frame("cam", shot.data(), shot.captured_at)
    wait_until(lambda: server.camera("cam")["progress"]["frames_waiting"] == 0)
    until = time.monotonic() + 6
    idle = measure(server, frame, lambda: time.monotonic() < until)
    server.post_frame("cam", frame, replay.days[4][0].captured_at)
    wait_until(lambda: server.camera("cam")["state"] == "training")
    training = measure(server, frame, lambda: server.camera("cam")["state"] == "training")
    assert server.camera("cam")["state"] == "live"
    return {
        f"{name}, {when}": delays[name]
        for name in idle
        for when, delays in (("idle", idle), ("training", training))
    }


def main():
    replay, results = simulated_replay(), {}
    with running_postgres(fsync=True) as postgres:
        for name, database in (("Embedded", None), ("PostgreSQL and Celery", postgres)):
            with (
                tempfile.TemporaryDirectory() as folder,
                running_deployment(Path(folder), database) as server,
            ):
                results |= {f"{name}: {call}": each for call, each in run(server, replay).items()}
    print_delays("Call", results)


if __name__ == "__main__":
    main()
