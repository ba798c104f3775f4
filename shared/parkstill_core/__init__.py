"""What the edge and the server both use, so that a model sees the same pixels everywhere."""
