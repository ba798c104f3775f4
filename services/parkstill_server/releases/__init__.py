"""The students that passed the gate."""
