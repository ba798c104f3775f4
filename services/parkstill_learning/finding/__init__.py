"""Finds a camera's parking spaces in its frames, so that nobody has to draw them.

`finder.load_finder().detect(frame)` looks at one frame, `schedule` says which frames to look at,
and `propose.propose` turns what was seen into a `Proposal`.
"""
