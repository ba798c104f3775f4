"""Asks an OpenID Connect provider who someone is: the authorization code flow, with PKCE.

The server stores nothing meanwhile. The browser holds one random secret in a cookie, and the
state, the nonce and the code verifier are all derived from it.
"""

import hmac
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth

from parkstill_server.auth.provider_accounts import Attempt, Identity
from parkstill_server.base.errors import ProviderError, UnauthenticatedError
from parkstill_server.base.settings import Settings


class Provider:
    def __init__(self, settings: Settings) -> None:
        assert settings.oidc_issuer
        secret = settings.oidc_client_secret
        self._groups_claim = settings.oidc_groups_claim
        self._client = OAuth().register(
            "provider",
            client_id=settings.oidc_client_id,
            client_secret=secret and secret.get_secret_value(),
            server_metadata_url=(
                f"{settings.oidc_issuer.rstrip('/')}/.well-known/openid-configuration"
            ),
            client_kwargs={
                "scope": " ".join(dict.fromkeys(["openid", *settings.oidc_scopes.split()])),
                "code_challenge_method": "S256",
                "timeout": 10,
            },
        )

    async def address_for(self, attempt: Attempt) -> str:
        """Returns the provider's page to which the browser goes."""
        derived = {name: attempt.derived(name) for name in ("state", "nonce", "code_verifier")}
        with _explained():
            found = await self._client.create_authorization_url(attempt.redirect_uri, **derived)
        return str(found["url"])

    async def identify(self, attempt: Attempt, code: str, state: str) -> Identity:
        """Trades the code that the browser came back with for a checked identity."""
        own_state = attempt.derived("state").encode()
        if not (attempt.secret and hmac.compare_digest(state.encode(), own_state)):
            raise UnauthenticatedError("this browser did not begin that sign-in, or it ran out")
        with _explained():
            token = await self._client.fetch_access_token(
                attempt.redirect_uri, code=code, code_verifier=attempt.derived("code_verifier")
            )
            claims = await self._client.parse_id_token(token, attempt.derived("nonce"))
            if claims is None:
                raise UnauthenticatedError("the provider sent no ID token")
            groups = _groups_in(claims, self._groups_claim)
            if not groups and "userinfo_endpoint" in self._client.server_metadata:
                token["userinfo"] = claims  # Authlib checks the answer's subject against it.
                claims = {**await self._client.userinfo(token=token), **claims}
                groups = _groups_in(claims, self._groups_claim)
        return Identity(
            subject=f"{claims['iss']} {claims['sub']}",
            user_name=str(claims.get("preferred_username") or claims.get("email") or claims["sub"]),
            full_name=str(claims.get("name") or ""),
            groups=groups,
        )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except AuthlibBaseError as error:
        raise UnauthenticatedError(f"the sign-in with the provider failed: {error}") from error
    except (httpx2.HTTPError, ValueError) as error:
        raise ProviderError(
            f"the provider is out of reach, or PARKSTILL_OIDC_ISSUER is not its address: {error}"
        ) from error


def _groups_in(claims: Mapping[str, Any], claim: str) -> frozenset[str]:
    """Reads a claim by its name, or by a path like `realm_access.roles`."""
    found: Any = claims
    for name in [claim] if claim in claims else claim.split("."):
        found = found.get(name) if isinstance(found, Mapping) else None
    return frozenset(map(str, found if isinstance(found, list) else filter(None, [found])))
