"""Exports `PadDetector` under its documented name. The code is in `parkstill_pads`."""

from parkstill_pads.detector import PadDetector

__all__ = ["PadDetector"]
