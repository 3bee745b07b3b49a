"""Reading the web and books."""
