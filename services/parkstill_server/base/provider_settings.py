"""The types of the settings for signing in through an OpenID Connect provider."""

from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BeforeValidator, HttpUrl

ROLES_BY_RANK = ("admin", "operator", "planner")


class Grant(NamedTuple):
    """What a provider's group gives. None for `lots` means all."""

    role: str
    lots: frozenset[str] | None


def _grant(text: object) -> Grant:
    role, colon, named = str(text).partition(":")
    lots = frozenset(filter(None, map(str.strip, named.split(","))))
    if (role := role.strip().lower()) not in ROLES_BY_RANK or (colon and not lots):
        raise ValueError(
            'give admin, operator or planner, and any lots as in "operator:north,pier"'
        )
    return Grant(role, lots or None)


def _by_group(value: object) -> object:
    """Splits `GROUP=GRANT; GROUP=GRANT`. A group's name may hold `=`, as LDAP's do."""
    if not isinstance(value, str):
        return value
    pairs = [part.rpartition("=") for part in value.split(";") if part.strip()]
    grants = {group.strip(): grant for group, _, grant in pairs}
    if "" in grants or len(grants) < len(pairs):
        raise ValueError(
            "write it like it=admin; wardens=operator:north,pier, with each group once"
        )
    return grants


def _check_issuer(issuer: str) -> str:
    url = HttpUrl(issuer)
    if url.scheme != "https" and url.host not in ("localhost", "127.0.0.1", "[::1]"):
        raise ValueError("it must start with https://, since it vouches for who signs in")
    return issuer.removesuffix("/.well-known/openid-configuration")


Issuer = Annotated[str, AfterValidator(_check_issuer)]
Grants = Annotated[dict[str, Annotated[Grant, BeforeValidator(_grant)]], BeforeValidator(_by_group)]
