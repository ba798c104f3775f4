"""Runs inside the transaction that `Database.migrate` opened."""

from alembic import context

from parkstill_server.base.database import metadata

# The metadata's naming convention names each constraint that a migration leaves unnamed.
context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
