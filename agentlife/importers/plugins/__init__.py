"""One reader for each program whose data can be imported, and the helpers that several readers share."""
