"""Stores and reads releases. A release never changes: rolling back picks another."""

import hashlib

from sqlalchemy import Connection, func, insert, select

from parkstill_server.base import clock
from parkstill_server.base.errors import NotFoundError, StorageError
from parkstill_server.base.storage import FileStore, camera_folder
from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.life_cycle import go_live
from parkstill_server.sites.tables import cameras, releases


def store_model(store: FileStore, camera_pk: int, model: bytes) -> str:
    """Stores a model's file, and returns its SHA-256.

    Call it before `add_release`, so that no release ever names a missing file.
    """
    sha256 = hashlib.sha256(model).hexdigest()
    store.put(_key(camera_pk, sha256), model)
    return sha256


def read_model(store: FileStore, camera: Camera) -> bytes:
    """Reads the student that the camera should run."""
    if camera.model_sha256 is None:
        raise NotFoundError(
            f"camera {camera.id} has no model yet: its state is {camera.phase.state}"
        )
    model = store.get(_key(camera.pk, camera.model_sha256))
    if model is None:
        raise StorageError(f"the file of release {camera.release} is missing from the store")
    return model


def add_release(connection: Connection, camera_pk: int, sha256: str, size: int) -> int:
    latest = select(func.max(releases.c.number)).where(releases.c.camera_pk == camera_pk)
    number: int = (connection.scalar(latest) or 0) + 1
    since = select(cameras.c.onboarding_since).where(cameras.c.pk == camera_pk).scalar_subquery()
    connection.execute(
        insert(releases).values(
            camera_pk=camera_pk,
            number=number,
            sha256=sha256,
            size=size,
            onboarding_since=since,
            created_at=clock.now(),
        )
    )
    return number


def release_model(store: FileStore, connection: Connection, camera_pk: int, model: bytes) -> int:
    """Makes a model the camera's next release, and puts the camera live on it.

    The caller holds the camera's lock, so that a deletion cannot leave the file behind.
    """
    release = add_release(connection, camera_pk, store_model(store, camera_pk, model), len(model))
    go_live(connection, camera_pk, release)
    return release


def _key(camera_pk: int, sha256: str) -> str:
    return f"{camera_folder(camera_pk)}/models/{sha256}.onnx"
