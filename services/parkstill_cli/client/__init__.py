"""A typed client of the server's API, for the commands and the demo."""
