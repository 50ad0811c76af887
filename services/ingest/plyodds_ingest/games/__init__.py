"""Turning what sources say of a game into clean revisions."""
