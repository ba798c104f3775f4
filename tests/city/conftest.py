import pytest

from tests.servers import Process, command, settings_as_variables
from tests.services import running_redis


@pytest.fixture
def redis(tmp_path):
    with running_redis(tmp_path) as process_and_url:
        yield process_and_url


def parkstill(arguments, log, **settings):
    return Process(
        [command("parkstill"), *arguments.split()], log, **settings_as_variables(settings)
    )
