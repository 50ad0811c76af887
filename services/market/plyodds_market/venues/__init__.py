"""Where order books come from."""
