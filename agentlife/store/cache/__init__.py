"""The parsed pages in memory and in the cache folder."""
