"""Odds from ratings alone."""
