"""Sending a message to the user: waking a conversation, desktop notifications and webhooks."""
