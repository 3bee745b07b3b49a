"""Reminders, from their words to the moment they fire."""
