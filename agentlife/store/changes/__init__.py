"""Noticing which files changed, and which lines people deleted or put back."""
