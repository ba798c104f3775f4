"""Sends the pad's offset to an autopilot as MAVLink 2 LANDING_TARGET."""

import math
import time
from contextlib import suppress
from functools import partial
from itertools import islice

from parkstill_core.errors import InputError, ParkstillError
from parkstill_pads.angles import Offset
from parkstill_pads.autopilots import Autopilot
from parkstill_pads.ports import Port, open_port

_MOST_READS = 64  # Before one message, so that a talkative autopilot cannot hold it up.


class LandingTargetLink:
    """A MAVLink connection that tells an autopilot where the pad is.

    `address` is `udpout:HOST:PORT` or `/dev/DEVICE,BAUD`. `system` is the vehicle's id. With no
    `autopilot`, the vehicle's heartbeat says which it is, and until then it is taken for ArduPilot.
    """

    def __init__(
        self,
        address: str,
        max_age: float = 0.5,
        system: int = 1,
        autopilot: Autopilot | None = None,
    ) -> None:
        try:
            from pymavlink.dialects.v20 import common

            self._port: Port | None = open_port(address)
        except ModuleNotFoundError as error:
            raise ParkstillError(
                "MAVLink needs the mavlink extra: run `pip install '.[mavlink]'`"
            ) from error
        except (OSError, ValueError, OverflowError) as error:
            raise InputError(f"cannot open {address}: {error}") from error
        self._dialect = common
        self._mavlink = common.MAVLink(None, system, common.MAV_COMP_ID_ONBOARD_COMPUTER)
        self._mavlink.robust_parsing = True  # Listening starts in the middle of a message.
        self._address, self._max_age, self._autopilot = address, max_age, autopilot
        self.fault: str | None = None
        """Why the port failed, until a message gets through again."""

    def send(self, offset: Offset, taken_at: float) -> bool:
        """Sends the offset, or returns False if its frame is stale or the port has a `fault`.

        `taken_at` is a `time.monotonic()`. A port that failed is opened again.
        """
        try:
            port = self._port = self._port or open_port(self._address)
            self._autopilot = self._autopilot or self._listen(port)
            if not time.monotonic() - taken_at <= self._max_age:
                return False
            port.write(self._message(offset, taken_at))
        except OSError as error:
            self.fault = self.fault or f"cannot send to {self._address}: {error}"
            self.close()
            return False
        self.fault = None
        return True

    def close(self) -> None:
        port, self._port = self._port, None
        if port:
            with suppress(OSError):
                port.close()

    def _listen(self, port: Port) -> Autopilot | None:
        """Reads what has come in, for a heartbeat of the vehicle's autopilot."""
        kinds = {
            self._dialect.MAV_AUTOPILOT_ARDUPILOTMEGA: Autopilot.ARDUPILOT,
            self._dialect.MAV_AUTOPILOT_PX4: Autopilot.PX4,
        }
        for data in islice(iter(partial(port.read, 2048), b""), _MOST_READS):
            for message in self._mavlink.parse_buffer(data) or ():
                if (
                    message.get_type() == "HEARTBEAT"
                    and message.get_srcSystem() == self._mavlink.srcSystem
                    and message.autopilot in kinds
                ):
                    return kinds[message.autopilot]
        return None

    def _message(self, offset: Offset, taken_at: float) -> bytes:
        as_read = math.tan if self._autopilot is Autopilot.PX4 else float
        target = self._mavlink.landing_target_encode(
            time_usec=round(taken_at * 1e6),
            target_num=0,
            frame=self._dialect.MAV_FRAME_BODY_FRD,
            angle_x=as_read(offset.x),
            angle_y=as_read(offset.y),
            distance=offset.distance or 0,  # At 0, ArduPilot turns to its rangefinder.
            size_x=offset.size_x,
            size_y=offset.size_y,
        )
        packet = bytes(target.pack(self._mavlink))
        self._mavlink.seq = (self._mavlink.seq + 1) % 256
        return packet
