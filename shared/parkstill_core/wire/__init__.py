"""What the agent and the server exchange: statuses, reports and assignments."""
