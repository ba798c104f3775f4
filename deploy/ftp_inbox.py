"""An FTP server for cameras that can only upload. It fills folders that the agent watches.

    pip install pyftpdlib
    python ftp_inbox.py /var/lib/parkstill-ftp logins.toml

`logins.toml` has a line `camera-id = "password"` for each camera. Each gets a folder of its own,
in which it may store files, and from which it can fetch none. See docs/push-cameras.md.
"""

import argparse
import time
import tomllib
from contextlib import suppress
from pathlib import Path

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import FTPServer

# Enter, list and make folders; write, rename and delete. Cameras test their settings with all.
PERMISSIONS = "elmwfd"
PASSIVE_PORTS = range(50000, 50100)
SWEEP_SECONDS = 60


def delete_old_files(folder: Path, hours: float) -> None:
    """Deletes old uploads, which the agent never does, and the day folders that they leave."""
    oldest = time.time() - hours * 3600
    for path in list(folder.rglob("*")):
        with suppress(OSError):  # A folder that still has files, or a file renamed meanwhile.
            if path.stat().st_mtime < oldest:
                path.rmdir() if path.is_dir() else path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("inbox", type=Path, help="It gets a folder for each camera.")
    parser.add_argument("logins", type=Path)
    parser.add_argument("--host", default="127.0.0.1", help="The address that cameras reach.")
    parser.add_argument("--port", type=int, default=2121)
    parser.add_argument("--keep-hours", type=float, default=1)
    options = parser.parse_args()

    logins = tomllib.loads(options.logins.read_text())
    FTPHandler.authorizer = DummyAuthorizer()
    FTPHandler.passive_ports = PASSIVE_PORTS
    server = FTPServer((options.host, options.port), FTPHandler)
    for camera, password in logins.items():
        if not (password and isinstance(password, str)):
            parser.error(f'write each login as "{camera}" = "password"')
        folder = options.inbox / camera
        folder.mkdir(parents=True, exist_ok=True)
        FTPHandler.authorizer.add_user(camera, password, str(folder), perm=PERMISSIONS)
        server.ioloop.call_every(SWEEP_SECONDS, delete_old_files, folder, options.keep_hours)
    server.serve_forever()


if __name__ == "__main__":
    main()
