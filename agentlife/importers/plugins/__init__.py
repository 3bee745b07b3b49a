"""One reader for each program whose data can be imported."""
