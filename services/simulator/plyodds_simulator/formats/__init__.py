"""The rules of each kind of tournament. No I/O."""
