"""Lichess broadcasts."""
