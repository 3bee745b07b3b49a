"""What a message teaches, with no model: a small grammar over the word lists in `lang/<code>/rules.toml`.

There are three ways in: `reader` for a message, `given` for a line given to `remember`, and `written` for a line in
a file.
"""
