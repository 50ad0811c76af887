"""Keeping title odds current while a round is played."""
