"""Starts and watches the demo's server and agent, each a process of its own."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from parkstill_core.errors import ParkstillError

# Only where to find the teacher's backbone is inherited. A database address must never be.
_INHERITED = ("PARKSTILL_BACKBONE_DIR", "PARKSTILL_CACHE_DIR")
_TIMEOUT_SECONDS = 900


@dataclass(frozen=True)
class Process:
    handle: subprocess.Popen[bytes]
    log: Path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def started(command: list[str], log: Path, **variables: str) -> Iterator[Process]:
    """Runs one of the commands installed beside this Python."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("PARKSTILL_") or name in _INHERITED
    }
    program = Path(sys.executable).with_name(command[0])
    with log.open("wb") as output:
        handle = subprocess.Popen(
            [program, *command[1:]], env=inherited | variables, stdout=output, stderr=output
        )
    try:
        yield Process(handle, log)
    finally:
        handle.terminate()
        handle.wait()


def wait_for[T](what: str, find: Callable[[], T | None], processes: list[Process]) -> T:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not (found := find()):
        for process in processes:
            if process.handle.poll() is not None:
                raise ParkstillError(
                    _last_error(process) or f"a process stopped before {what}: see {process.log}"
                )
        if time.monotonic() > deadline:
            raise ParkstillError(f"gave up waiting for {what}: see {processes[-1].log}")
        time.sleep(0.1)
    return found


def _last_error(process: Process) -> str:
    """Returns the error line with which a command exited, if there is one."""
    last = process.log.read_text(errors="replace").strip().rpartition("\n")[2]
    return last.removeprefix("error: ") if last.startswith("error: ") else ""
