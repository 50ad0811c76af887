"""Reading PGN."""
