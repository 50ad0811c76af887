"""Round robins and matches, whose pairings do not depend on results."""
