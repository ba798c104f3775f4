"""Occupancy in formats that other systems read."""
