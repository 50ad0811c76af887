"""Live chess prices and title odds."""
