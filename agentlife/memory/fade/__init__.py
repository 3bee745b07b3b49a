"""Making memories vaguer as time passes, and vivid again when they are mentioned."""
