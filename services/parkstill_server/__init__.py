"""The HTTP API and its background jobs, in layers that each import only those below."""
