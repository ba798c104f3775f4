"""Teachers, students and experiments: arrays and files in, models out."""
