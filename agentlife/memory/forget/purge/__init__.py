"""Erasing forgotten words from the files for good."""
