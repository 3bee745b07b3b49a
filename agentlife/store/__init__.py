"""Reading and writing the home: parse, splice, lock, write, watch."""
