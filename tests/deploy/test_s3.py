import json
from unittest.mock import AsyncMock

import pytest
from s3fs import S3FileSystem

from parkstill_core.privacy.stamps import stamp_of
from parkstill_server.base.errors import StorageError
from parkstill_server.base.settings import Settings
from parkstill_server.base.storage import FileStore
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
                assert stamp_of(body.read()).original == stamp_of(jpeg).original
            wait_until(lambda: server.counts() == (sum(truth), len(truth) - sum(truth), 0))
            server.call("DELETE", "cameras/cam")
            assert keys() == []
            assert not (tmp_path / "api" / "store").exists()


def test_a_denied_deletion_raises(tmp_path, monkeypatch):
    with running_s3(tmp_path) as (s3, variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        S3FileSystem.clear_instance_cache()
        store = FileStore(Settings(storage_url="s3://parkstill/city"))
        wait_until(lambda: s3.put_object(Bucket="parkstill", Key="city/cameras/1/a", Body=b"x"))
        denial = {
            "Effect": "Deny",
            "Principal": "*",
            "Action": "s3:DeleteObject",
            "Resource": "arn:aws:s3:::parkstill/*",
        }
        policy = {"Version": "2012-10-17", "Statement": [denial]}
        s3.put_bucket_policy(Bucket="parkstill", Policy=json.dumps(policy))
        with pytest.raises(StorageError, match="cannot delete"):
            store.delete(["cameras/1/a"])
        with monkeypatch.context() as patch, pytest.raises(StorageError, match="cannot delete"):
            # As s3fs takes AWS's denial of a bulk deletion, which SeaweedFS would carry out.
            patch.setattr(S3FileSystem, "_bulk_delete", AsyncMock(return_value=[]))
            store.delete_folder("cameras/1")
        assert store.get("cameras/1/a") == b"x"
        s3.delete_bucket_policy(Bucket="parkstill")
        for _again in range(2):
            store.delete_folder("cameras/1")
            assert store.get("cameras/1/a") is None
        store.delete(["cameras/1/a"])
