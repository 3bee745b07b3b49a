"""Text in either language: wording, word lists, dates, ids and masking."""
