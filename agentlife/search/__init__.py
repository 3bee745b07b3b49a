"""Search over records: lexical, fuzzy, vector."""
