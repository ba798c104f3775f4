"""The `parkstill` command. It imports the heavy packages lazily, to start fast."""
