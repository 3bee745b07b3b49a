"""Reminders: reading their times from words, and firing them."""
