"""The whole loop on one machine, on a fast clock."""
