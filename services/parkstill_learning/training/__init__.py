"""Fitting the networks to labelled crops."""
