from contextlib import ExitStack, contextmanager

import pytest

from tests.servers import Process, command, running_server, settings_as_variables
from tests.services import running_redis


@pytest.fixture
def redis(tmp_path):
    with running_redis(tmp_path) as process_and_url:
        yield process_and_url


def parkstill(arguments, log, **settings):
    return Process(
        [command("parkstill"), *arguments.split()], log, **settings_as_variables(settings)
    )


@contextmanager
def running_deployment(folder, postgres=None, **settings):
    """The embedded server or, given PostgreSQL, the API on it with Redis and a Celery worker."""
    folder.mkdir(exist_ok=True)
    with ExitStack() as stack:
        if postgres:
            _, broker_url = stack.enter_context(running_redis(folder))
            settings |= {"database_url": postgres.new_database(), "broker_url": broker_url}
            stack.enter_context(
                parkstill("worker", folder / "worker.log", data_dir=folder, **settings)
            )
        yield stack.enter_context(running_server(folder, **settings))
