"""Labels footage, and trains, exports and scores landing pad models."""
