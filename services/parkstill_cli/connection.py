"""Connects a command to the server, with the token from the environment or the data folder."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parkstill_cli.client.api import ApiClient


def connect_to(server: str, data_dir: Path | None) -> ApiClient:
    from parkstill_cli.client.api import connect  # Here, so that `--help` need not import httpx2.

    # Never a flag, which other users of the machine could read.
    token = os.environ.get("PARKSTILL_ADMIN_TOKEN") or os.environ.get("PARKSTILL_KEY")
    return connect(server, token, data_dir)
