"""Importing lots and cameras from the rows of a spreadsheet."""
