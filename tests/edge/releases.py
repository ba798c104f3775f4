"""Giving a camera on the real server a student without training one."""

from contextlib import closing

from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.learning.releases import add_release, store_model
from parkstill_server.sites.cameras import get_camera
from parkstill_server.sites.life_cycle import go_live


def release(data_dir, camera, model):
    backend = Backend(Settings(data_dir=data_dir))
    with closing(backend), backend.database.write() as connection:
        pk = get_camera(connection, camera).pk
        sha256 = store_model(backend.store, pk, model)
        go_live(connection, pk, add_release(connection, pk, sha256, len(model)))
