"""Talks to the server: follows its assignment, and sends what waits in the outbox."""
