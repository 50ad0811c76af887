"""Positions in, engine analyses out."""
