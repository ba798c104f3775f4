"""Finding a camera's spaces: what has been looked at, what is proposed, and adopting it."""
