"""Checks on the whole view: whether the camera sees its lot, and has not moved."""
