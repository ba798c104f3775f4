"""A real OpenID Connect provider on loopback."""

import warnings
from contextlib import contextmanager
from unittest.mock import patch

import httpx2
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    from oidc_provider_mock import run_server_in_thread


@contextmanager
def running_provider():
    """Gives a client of the provider, whose `base_url` is the issuer."""
    # oidc-provider-mock 0.4.8 reads two attributes that Authlib 1.10 moved to `payload`. The class
    # is a provider's, so this changes nothing that Parkstill runs.
    moved = {
        "redirect_uri": property(lambda request: request.payload.redirect_uri),
        "data": property(lambda request: request.payload.data),
    }
    with (
        patch.multiple(FlaskOAuth2Request, create=True, **moved),
        run_server_in_thread(require_nonce=True) as server,
        httpx2.Client(base_url=f"http://localhost:{server.server_port}") as http,
    ):
        yield http
