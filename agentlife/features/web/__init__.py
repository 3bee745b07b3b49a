"""Reaching the public web: the guard, the fetcher, and what turns a page into text."""
