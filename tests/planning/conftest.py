import csv
import io

import pytest

from tests.server.conftest import api, backend, skip_ahead, work  # noqa: F401

# For what no SQL bears on.
on_one_database = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)


def locate(api, lot="lot", name=None, at=(43.72, 10.42), timezone="UTC"):  # noqa: F811
    details = {"name": name or lot, "timezone": timezone, "latitude": at[0], "longitude": at[1]}
    api.call("PUT", f"lots/{lot}", json=details)


def report(api, camera, at, **statuses):  # noqa: F811
    answer = api.post_report(camera, at, statuses)
    assert answer.is_success, answer.text


def rows_of(answer):
    assert answer.is_success, answer.text
    return list(csv.DictReader(io.StringIO(answer.text, newline="")))


def refusal(answer):
    return answer.status_code, answer.json()["detail"]
