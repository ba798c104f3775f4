"""Lots, cameras, their layouts, and each camera's life cycle."""
