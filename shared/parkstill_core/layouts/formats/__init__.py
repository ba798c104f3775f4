"""Readers for the layout files that other tools write."""
