"""Forgetting. What goes is decided once and written into tombstones as ids; readers only look those up."""
