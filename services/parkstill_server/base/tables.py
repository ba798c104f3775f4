"""The table of jobs' leases and failures."""

from sqlalchemy import Column, Integer, Table, Text

from parkstill_server.base.database import Instant, metadata

# Says who holds a job and how it has gone. Whether it is due follows from the other tables.
jobs = Table(
    "jobs",
    metadata,
    Column("camera_pk", Integer, primary_key=True),  # Zero for a job that is no camera's.
    Column("kind", Text, primary_key=True),
    Column("lease", Text),
    # The end of the lease, or of the wait after a failure.
    Column("not_before", Instant, nullable=False),
    # Since the last success. Counted at the start, so that a job that kills its worker stops too.
    Column("attempts", Integer, nullable=False),
    Column("error", Text),
)
