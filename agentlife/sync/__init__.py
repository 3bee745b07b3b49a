"""Import, export, backup, merge, sync."""
