"""Importing other programs' data.

A reader in `plugins/` turns a program's folder into `ImportedData`, and `run.py` writes that into the home.
To add an importer, write its reader and give it an entry in `registry.py`.
"""
