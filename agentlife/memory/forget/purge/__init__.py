"""Erasing forgotten words from the files for good.

`plan` decides what is erased, and writes nothing. `erase` removes it. `mentions` searches the files for the words
themselves, and blanks them on request. `purge` takes one request through these steps.
"""
