"""The HTTP interface: every route, the guards, the dashboard and metrics."""
