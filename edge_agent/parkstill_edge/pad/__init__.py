"""Finding a landing pad on board a drone, and telling its autopilot."""
