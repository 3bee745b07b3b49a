"""The arrays of the index: one row for each record, and the rows of each term."""
