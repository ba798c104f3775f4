"""Finds a drone's landing pad in camera frames. Only `training` needs torch."""
