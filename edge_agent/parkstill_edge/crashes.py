"""Finds out, at the next start, which camera's decoder took the whole process down."""

import faulthandler
import re
import threading
from contextlib import suppress
from pathlib import Path

_CRASHED = re.compile(r"^Current thread (0x\w+)", re.MULTILINE)


class CrashRecord:
    """A file that lists each camera's thread, and to which a fatal signal adds its own.

    No exception comes of a crash in a decoder's C code. Without this, one camera that sends such a
    picture would end every start of the site.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.last_culprit = _culprit(path.read_text(errors="replace")) if path.exists() else None
        self._file = path.open("wb", buffering=0)
        faulthandler.enable(self._file)

    def note_thread(self, camera: str) -> None:
        """Records that the calling thread is that camera's."""
        with suppress(OSError):  # On a full card the camera must still run.
            self._file.write(f"{threading.get_ident()} {camera}\n".encode())


def _culprit(record: str) -> str | None:
    if crashed := _CRASHED.search(record):
        # A thread's number is used again once it has ended, so the last one counts.
        cameras: list[str] = re.findall(rf"^{int(crashed[1], 16)} (.*)", record, re.MULTILINE)
        return cameras[-1] if cameras else None
    return None
