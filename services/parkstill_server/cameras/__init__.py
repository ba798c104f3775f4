"""Cameras and their layouts."""
