"""Making, hashing and checking passwords, with Argon2id."""

import secrets
import unicodedata
from functools import cache
from typing import Annotated

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError
from pydantic import Field

HASHER = PasswordHasher()

Password = Annotated[str, Field(min_length=12, max_length=256)]
TypedPassword = Annotated[str, Field(max_length=256)]


def new_password() -> str:
    """Makes one of 80 random bits, which can be read out and typed."""
    return "-".join(secrets.token_hex(2) for _ in range(5))


def hash_password(password: str) -> str:
    return HASHER.hash(_normalized(password))


def is_right(password: str, stored_hash: str | None) -> bool:
    """Checks a password. With no hash it takes as long, so the time tells of no account."""
    try:
        return HASHER.verify(stored_hash or _hash_of_nobody(), _normalized(password))
    except VerifyMismatchError:
        return False


@cache
def _hash_of_nobody() -> str:
    return HASHER.hash(secrets.token_bytes())


def _normalized(password: str) -> str:
    # Keyboards differ in how they spell an accented letter.
    return unicodedata.normalize("NFKC", password)
