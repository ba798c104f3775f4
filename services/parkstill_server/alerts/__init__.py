"""What is wrong with cameras, and telling the webhook, email and chat."""
