"""Answers for planners: the city now, and a lot over time."""
