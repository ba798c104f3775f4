"""Forecasts of a lot's occupancy, each fitted to that lot's own past."""
