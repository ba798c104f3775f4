"""What every layer stands on: settings, the database, storage, the clock, leases and errors."""
