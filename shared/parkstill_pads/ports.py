"""Opens the serial port or UDP socket that leads to an autopilot.

pymavlink's own connections hide a failed write, and print into the CSV on standard output.
"""

import re
import socket
from typing import Protocol

from parkstill_core.errors import InputError

_ADDRESS = re.compile(
    r"udpout:(?P<host>[\w.-]+):(?P<port>\d+)|(?P<device>/dev/[\w/.:-]+),(?P<baud>\d+)"
)
_WRITE_TIMEOUT = 0.05


class Port(Protocol):
    """Carries bytes. Reading never waits, and a failure is an `OSError`."""

    def read(self, size: int, /) -> bytes: ...
    def write(self, data: bytes, /) -> object: ...
    def close(self) -> None: ...


def open_port(address: str) -> Port:
    """Opens `udpout:HOST:PORT` or `/dev/DEVICE,BAUD`."""
    match = _ADDRESS.fullmatch(address)
    if match is None or not 0 < int(match["port"] or 1) < 2**16:
        raise InputError(f"a MAVLink address is udpout:HOST:PORT or /dev/DEVICE,BAUD: {address}")
    if match["host"]:
        return _UdpPort(match["host"], int(match["port"]))
    from serial import Serial

    port: Port = Serial(
        match["device"], int(match["baud"]), timeout=0, write_timeout=_WRITE_TIMEOUT
    )
    return port


class _UdpPort:
    def __init__(self, host: str, port: int) -> None:
        self._peer = socket.gethostbyname(host), port
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.setblocking(False)

    def read(self, size: int) -> bytes:
        try:
            return self._socket.recv(size)
        except BlockingIOError:
            return b""

    def write(self, data: bytes) -> None:
        self._socket.sendto(data, self._peer)

    def close(self) -> None:
        self._socket.close()
