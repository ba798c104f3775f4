"""A Schemathesis check that sends each request to a second server too.

Making up a request costs far more than answering it, so one run serves both databases.
"""

import os

import requests
import schemathesis

_SESSION = requests.Session()


@schemathesis.check
def not_a_server_error_on_the_mirror(_context, response, _case):
    request = response.request.copy()
    request.url = os.environ["MIRROR_URL"] + request.path_url
    answer = _SESSION.send(request, timeout=60, allow_redirects=False)
    assert answer.status_code < 500, f"the second server answered {answer.status_code}"
