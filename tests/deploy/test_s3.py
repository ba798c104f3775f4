from tests.deploy.conftest import parkstill
from tests.servers import running_server, wait_until
from tests.services import running_s3


def test_frames_go_to_s3_are_labelled_from_it_and_leave_with_their_camera(
    tmp_path, postgres, redis, simulated, monkeypatch
):
    layout, frames = simulated
    settings = {
        "database_url": postgres.new_database(),
        "broker_url": redis[1],
        "storage_url": "s3://parkstill/city",
    }
    with running_s3(tmp_path) as (s3, variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

        def keys():
            return [
                item["Key"] for item in s3.list_objects_v2(Bucket="parkstill").get("Contents", [])
            ]

        with (
            parkstill("worker --concurrency=1", tmp_path / "worker.log", **settings),
            running_server(tmp_path / "api", **settings) as server,
        ):
            server.add_camera("cam", layout)
            _, jpeg, truth = frames[2]
            wait_until(lambda: server.post_frame("cam", jpeg).is_success)
            [key] = keys()
            with s3.get_object(Bucket="parkstill", Key=key)["Body"] as body:
                assert body.read() == jpeg
            wait_until(lambda: server.counts() == (sum(truth), len(truth) - sum(truth), 0))
            server.call("DELETE", "cameras/cam")
            assert keys() == []
            assert not (tmp_path / "api" / "store").exists()
