"""From uploaded frames to a trained student."""
