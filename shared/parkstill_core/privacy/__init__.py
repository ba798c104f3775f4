"""Destroying what a frame shows outside its spaces, for the agent and the server alike."""
