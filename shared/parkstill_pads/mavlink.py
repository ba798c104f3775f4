"""Sends the pad's offset to an autopilot as MAVLink 2 LANDING_TARGET."""

import re
import time

from parkstill_core.errors import InputError, ParkstillError
from parkstill_pads.angles import Offset

# pymavlink takes any other text for a log to read or a program to run.
_ADDRESS = re.compile(r"udpout:[\w.-]+:(?P<port>\d+)|/dev/[\w/.:-]+,\d+")


class LandingTargetLink:
    """A MAVLink connection that tells an autopilot where the pad is.

    `address` is `udpout:HOST:PORT` or `/dev/DEVICE,BAUD`. `system` is the vehicle's id.
    """

    def __init__(self, address: str, max_age: float = 0.5, system: int = 1) -> None:
        match = _ADDRESS.fullmatch(address)
        if match is None or not 0 < int(match["port"] or 1) < 2**16:
            raise InputError(
                f"a MAVLink address is udpout:HOST:PORT or /dev/DEVICE,BAUD: {address}"
            )
        try:
            from pymavlink import mavutil
            from pymavlink.dialects.v20 import common
        except ModuleNotFoundError as error:
            raise ParkstillError(
                "MAVLink needs the mavlink extra: run `pip install '.[mavlink]'`"
            ) from error
        try:
            self._connection = mavutil.mavlink_connection(address)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot open {address}: {error}") from error
        self._mavlink = common.MAVLink(
            self._connection, system, common.MAV_COMP_ID_ONBOARD_COMPUTER
        )
        self._frame = common.MAV_FRAME_BODY_FRD
        self._max_age = max_age

    def send(self, offset: Offset, taken_at: float) -> bool:
        """Sends the offset, or returns False if its frame is stale.

        `taken_at` is a `time.monotonic()`.
        """
        if not time.monotonic() - taken_at <= self._max_age:
            return False
        self._mavlink.landing_target_send(
            time_usec=round(taken_at * 1e6),
            target_num=0,
            frame=self._frame,
            angle_x=offset.x,
            angle_y=offset.y,
            distance=0,  # Unknown: the autopilot has its own range finder.
            size_x=offset.size_x,
            size_y=offset.size_y,
        )
        return True

    def close(self) -> None:
        self._connection.close()
