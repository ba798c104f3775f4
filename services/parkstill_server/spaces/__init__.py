"""What operators say of a lot's spaces: kinds, coordinates, closures and which are shared."""
