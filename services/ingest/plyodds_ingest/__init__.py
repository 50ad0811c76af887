"""Sources in, clean games and rounds out."""
