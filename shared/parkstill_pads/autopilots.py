"""Names the autopilots whose readings of LANDING_TARGET differ."""

from enum import StrEnum


class Autopilot(StrEnum):
    ARDUPILOT = "ardupilot"
    """Takes the angles in radians, as MAVLink defines them."""
    PX4 = "px4"
    """Takes their tangents, as its IR-LOCK sensor gives them."""
