"""Parsing Markdown into records, and changing some lines of it and no other byte."""
