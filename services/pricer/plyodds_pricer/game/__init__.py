"""A game as the model sees it: positions, history and players. No I/O."""
