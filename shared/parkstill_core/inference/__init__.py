"""Cutting spaces out of a frame, and running a student on them."""
