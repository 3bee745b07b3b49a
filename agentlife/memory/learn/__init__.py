"""Turning the user's words into memories."""
