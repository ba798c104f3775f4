"""Connects the landing pad detector to the agent's command and cameras."""
