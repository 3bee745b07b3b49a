"""Moving memories down the clarity ladder, and back up when they are mentioned."""
