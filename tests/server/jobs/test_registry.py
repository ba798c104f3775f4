from parkstill_server.base import clock
from parkstill_server.base.leases import NO_CAMERA
from parkstill_server.jobs import registry, worker
from parkstill_server.jobs.kinds import JobKind
from parkstill_server.sites.cameras import get_camera
from parkstill_server.sites.tables import cameras
from tests.server.conftest import layout_of


def test_a_new_kind_of_job_needs_only_its_entry(api, backend, monkeypatch, skip_ahead):
    turns = []

    def run(lease):
        turns.append((lease.kind, lease.camera_pk))
        return clock.MINUTE

    kinds = (
        *registry.JOB_KINDS,
        JobKind("sweep", "labelling", lambda _: run),
        JobKind("draw", "labelling", lambda _: run, lambda: cameras.c.layout_version.is_(None)),
    )
    for module in (registry, worker):
        monkeypatch.setattr(module, "JOB_KINDS", kinds)
    api.add_camera("drawn", layout_of("A"))
    api.add_camera("bare")
    with backend.database.read() as connection:
        bare = get_camera(connection, "bare").pk

    running = worker.Worker(backend)
    for rounds in (1, 2):
        while running.run_next("labelling"):
            pass
        # Upkeep, which runs first and then rests, does not hold back the other server-wide job.
        assert turns == [("sweep", NO_CAMERA), ("draw", bare)] * rounds
        skip_ahead(minutes=2)
