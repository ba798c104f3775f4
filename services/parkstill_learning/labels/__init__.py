"""Labelled frames, and the samples of crops that are drawn from them."""
