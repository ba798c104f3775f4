"""The demo, which runs a server and an agent on one machine, on a fast clock."""
