"""Scoring models against true labels."""
