"""The sources of frames: cameras, folders and videos."""
