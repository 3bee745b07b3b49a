"""The reading half of `Store`: one space's files, and the pages that are parsed from them."""
