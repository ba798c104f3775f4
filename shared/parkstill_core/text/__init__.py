"""Tables, times and terminal output."""
