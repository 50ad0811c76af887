"""The Olympiad: a team Swiss by FIDE's rules."""
