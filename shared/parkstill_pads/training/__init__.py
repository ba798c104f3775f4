"""Labelling, training, exporting and scoring landing pad models."""
