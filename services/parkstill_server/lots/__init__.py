"""Parking lots."""
