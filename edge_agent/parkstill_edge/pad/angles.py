"""Exports `FieldOfView` under its documented name. The code is in `parkstill_pads`."""

from parkstill_pads.angles import FieldOfView

__all__ = ["FieldOfView"]
