"""Order books from a file."""
