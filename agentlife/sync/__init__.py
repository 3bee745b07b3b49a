"""Keeping copies of a home in step: git, cloud drives, backups, and the merge that they share."""
