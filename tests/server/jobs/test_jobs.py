from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from parkstill_server.base.leases import MAX_ATTEMPTS, Lease, LeaseLostError
from parkstill_server.jobs import labelling
from parkstill_server.jobs.worker import Worker
from tests.server.conftest import ago, layout_of


def take(backend):
    return Lease.take(backend.database, "train", 1, seconds=600)


def metrics(api):
    families = text_string_to_metric_families(api.http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {(sample.name, *sample.labels.values()): sample.value for sample in samples}


def test_one_of_many_workers_gets_a_job(backend):
    with ThreadPoolExecutor(8) as workers:
        leases = list(workers.map(take, [backend] * 8))
    assert sum(lease is not None for lease in leases) == 1


def test_an_abandoned_job_is_taken_over_and_its_old_worker_shut_out(api, backend, skip_ahead):
    api.add_camera("cam")
    first = take(backend)
    assert api.camera("cam")["failing_jobs"] == []
    skip_ahead(minutes=11)
    second = take(backend)
    assert "worker stopped" in api.camera("cam")["failing_jobs"][0]["reason"]
    with backend.database.write() as connection:
        second.confirm(connection)
        with pytest.raises(LeaseLostError):
            first.confirm(connection)
    first.finish()
    assert take(backend) is None


def test_a_job_that_keeps_failing_stops_and_says_why(api, backend, work, skip_ahead, simulated):
    api.add_camera("cam", layout_of("A"))
    api.post_frame("cam", simulated[1][0][1])
    backend.settings.teacher = "missing-teacher"
    for _ in range(MAX_ATTEMPTS + 2):
        work()
        skip_ahead(hours=1)
    [job] = api.camera("cam")["failing_jobs"]
    assert (job["job"], job["failures"], job["stopped"]) == ("label", MAX_ATTEMPTS, True)
    assert "missing-teacher" in job["reason"]
    assert metrics(api)["parkstill_stopped_jobs",] == 1

    backend.settings.teacher = "default"
    api.call("POST", "cameras/cam/retry")
    work()
    camera = api.camera("cam")
    assert (camera["failing_jobs"], camera["progress"]["frames_waiting"]) == ([], 0)


def test_one_cameras_backlog_does_not_starve_another(api, backend, work, simulated, monkeypatch):
    monkeypatch.setattr(labelling, "_TURN_FRAMES", 1)
    work()
    for name, frames in (("busy", 5), ("calm", 1)):
        api.add_camera(name, layout_of("A"))
        for at, jpeg, _ in simulated[1][:frames]:
            api.post_frame(name, jpeg, at)
    worker = Worker(backend)
    assert worker.run_next("labelling") and worker.run_next("labelling")
    assert [api.camera(name)["progress"]["frames_waiting"] for name in ("busy", "calm")] == [4, 0]


def test_metrics_show_backlog_lag_and_stale_cameras(api, work, simulated, skip_ahead):
    for name in ("heard", "silent"):
        api.add_camera(name, layout_of("A"))
    work()
    work("training")
    api.post_report("heard", ago(minutes=1), {"A": "empty"})
    api.post_frame("silent", simulated[1][0][1])
    skip_ahead(seconds=5)
    seen = metrics(api)
    assert seen["parkstill_queue_depth", "labelling"] >= 1
    assert seen["parkstill_queue_depth", "training"] == 0
    assert seen["parkstill_label_lag_seconds",] >= 5
    assert seen["parkstill_cameras", "onboarding"] == 2
    assert (seen["parkstill_frames_waiting",], seen["parkstill_stale_cameras",]) == (1, 1)
