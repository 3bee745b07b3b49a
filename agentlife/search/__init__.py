"""Search over records, by words, spelling and meaning.

`index.Index` holds the records as arrays (`rows/`). A query goes through `intent` (what it asks for), `variants` (the
terms that can stand for its own), `ranking` and `signals` (candidates and their scores), and `matches` (the results).
"""
