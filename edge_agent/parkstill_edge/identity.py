"""Names an agent's store, and its camera over MQTT where that has no id."""

import hashlib
import re
from pathlib import Path

# Cameras take a password before the host, in the query, or in the path up to `_channel=`.
_PASSWORDS = re.compile(
    r"^(\w+://[^/?#:@]*):[^/?#]*(?=@)"
    r"|([?&;/_](?:password|passwd|pass|pwd|pw|loginpas)=).*?(?=[&;]|_channel=|$)",
    re.IGNORECASE,
)


def short_hash(owner: str) -> str:
    return hashlib.sha256(owner.encode()).hexdigest()[:12]


def without_password(address: str) -> str:
    return _PASSWORDS.sub(r"\1\2", address) if "://" in address else address


def lasting_identity(folder: Path, identity: str, former: str) -> str:
    """Returns `identity`, unless the agent already has a store under its `former` one.

    The first release hashed the password too. Noting that name lets it outlive the password.
    """
    note = folder / f"agent-{identity}.alias"
    if note.exists():
        return note.read_text().strip() or identity
    if former == identity or not store_file(folder, former).exists():
        return identity
    note.write_text(former)
    return former


def store_file(folder: Path, identity: str) -> Path:
    return folder / f"agent-{identity}.sqlite"
