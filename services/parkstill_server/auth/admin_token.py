"""The generated admin token. The operator's commands read it from the data folder."""

import os
import secrets
from pathlib import Path

FILE_NAME = "admin-token"


def new_token() -> str:
    # The prefix keeps a token from starting with a dash, and lets secret scanners find it.
    return f"pks_{secrets.token_urlsafe(32)}"


def read_admin_token(data_dir: Path) -> str | None:
    path = data_dir / FILE_NAME
    return path.read_text().strip() or None if path.exists() else None


def create_admin_token(data_dir: Path) -> str:
    token = new_token()
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with os.fdopen(os.open(data_dir / FILE_NAME, os.O_WRONLY | os.O_CREAT, 0o600), "w") as file:
        file.write(f"{token}\n")
    return token
