"""Embedding models: finding, converting and using them."""
