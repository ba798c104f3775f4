"""The HTTP API and its background jobs, a folder per subject."""
