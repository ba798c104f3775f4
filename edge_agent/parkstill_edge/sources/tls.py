"""Decides which certificates a camera may show, for HTTPS and RTSPS alike."""

import socket
import ssl
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import certifi

from parkstill_edge.sources.capture import SourceError

type Trust = bool | Path
"""True trusts the public authorities, a path the certificates in that file, and False anyone."""

_RTSPS_PORT = 322
_SETTING = "verify_source (or PARKSTILL_VERIFY_SOURCE)"


def tls_context(trust: Trust) -> ssl.SSLContext:
    # The public authorities take a megabyte, so cameras share them. A file may be replaced.
    make = _new_context if isinstance(trust, Path) else _shared_context
    return make(trust, _authorities(trust))


def _new_context(trust: Trust, authorities: str) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=authorities)
    except OSError:
        raise SourceError(f"{_SETTING}: {trust} holds no PEM certificate") from None
    if trust is not True:
        # A camera's own certificate seldom names its address, or keeps to the letter of X.509.
        context.check_hostname = False
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if trust is False:
        context.verify_mode = ssl.CERT_NONE
    # Some cameras have only RSA key exchange. It lacks forward secrecy, so it is offered last.
    usual = [cipher["name"] for cipher in context.get_ciphers()]
    context.set_ciphers(":".join([*usual, "kRSA+AESGCM", "kRSA+AES"]))
    return context


_shared_context = cache(_new_context)


def rtsps_options(address: str, trust: Trust, timeout: float) -> dict[str, str]:
    """FFmpeg's options for checking the camera's certificate before it sends anything.

    FFmpeg gives no cause when a check fails, and always wants a name to check. So a handshake of
    our own comes first, which gives both.
    """
    if trust is False:
        return {"tls_verify": "0"}
    try:
        url = urlsplit(address)
        with (
            socket.create_connection((url.hostname, url.port or _RTSPS_PORT), timeout) as plain,
            tls_context(trust).wrap_socket(plain, server_hostname=url.hostname) as secure,
        ):
            certificate = secure.getpeercert() or {}
    except OSError as error:
        cause = tls_failure(error) or f"cannot open the stream: {error.strerror or 'timed out'}"
        raise SourceError(cause) from None
    except ValueError:
        raise SourceError("the address is not valid: percent-encode its password") from None
    options = {"tls_verify": "1", "ca_file": _authorities(trust)}
    return options if trust is True else options | {"verifyhost": _own_name(certificate)}


def tls_failure(error: BaseException | None) -> str | None:
    """The cause and the fix, if TLS is what failed."""
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    if isinstance(error, ssl.SSLCertVerificationError):
        is_unusable = any(word in error.verify_message for word in ("expired", "not yet", "weak"))
        fix = (
            f"give the camera a new one, or set {_SETTING} to false to check nothing"
            if is_unusable
            else f"save it as a PEM file, and set {_SETTING} to that file's path"
        )
        cause = error.verify_message.rstrip(".")
        return f"the camera's certificate is not trusted ({cause}): {fix}"
    if isinstance(error, ssl.SSLError):
        return (
            f"no TLS connection with the camera ({error.reason}): check that this is its TLS "
            "port, and turn on TLS 1.2 or later, which may need newer firmware"
        )
    return None


def _authorities(trust: Trust) -> str:
    return str(trust) if isinstance(trust, Path) else certifi.where()


def _own_name(certificate: dict[str, Any]) -> str:
    """A name that the certificate is valid for."""
    fields = [*certificate.get("subjectAltName", ())]
    fields += [field for group in certificate["subject"] for field in group]
    return next((name for kind, name in fields if kind in ("DNS", "IP Address", "commonName")), "")
