from contextlib import closing

import psycopg
import pytest
from sqlalchemy import select

from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.sites.tables import lots
from tests.server.conftest import ago, layout_of, report
from tests.services import running_pgbouncer


@pytest.mark.parametrize("backend", ["postgresql"], indirect=True)
def test_a_connection_that_was_cut_while_idle_costs_no_request(api, backend):
    api.add_camera("cam", layout_of("A"))
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    cut = f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}"
    with psycopg.connect(backend.settings.database_url.get_secret_value(), autocommit=True) as own:
        assert own.execute(cut).fetchall()
        report(api, "cam", ago(seconds=1), A="occupied")
        assert own.execute(cut).fetchall()
        assert api.counts() == (1, 0, 0)


def test_connections_can_share_one_through_pgbouncer(postgres, tmp_path):
    with (
        running_pgbouncer(postgres, postgres.new_database()) as url,
        closing(Backend.prepared(Settings(data_dir=tmp_path, database_url=url))) as backend,
        backend.database.read() as first,
        backend.database.read() as second,
    ):
        for _ in range(10):  # psycopg would prepare a statement on its sixth run.
            assert [each.scalar(select(lots.c.id)) for each in (first, second)] == [None, None]
