"""Draws what no footage at hand shows: ring-and-H pads, paving, and things that look like pads."""
