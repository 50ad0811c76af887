"""From games to rows of features."""
