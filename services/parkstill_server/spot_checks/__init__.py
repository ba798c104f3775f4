"""Random crops of live cameras, the accuracy that they show, and retraining when it falls."""
