"""Where a camera's spaces are, and the files that say so."""
