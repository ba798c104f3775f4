"""The gate: whether a camera's labels can teach a student, and whether the student may go live."""
