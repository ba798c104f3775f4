"""A camera's frames, labels, trainings and releases."""
