"""What `Agent` and its handles return: frozen structs whose texts are masked, ready for JSON."""
