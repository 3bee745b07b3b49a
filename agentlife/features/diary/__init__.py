"""The diary and the dreams."""
