import pytest
from argon2 import PasswordHasher, profiles

from parkstill_server.auth import passwords


@pytest.fixture(autouse=True)
def cheap_hashes(monkeypatch):
    """The real ones are slow on purpose. The command's and the dashboard's tests use them."""
    monkeypatch.setattr(passwords, "HASHER", PasswordHasher.from_parameters(profiles.CHEAPEST))
