"""Rounds and prices in, title odds out."""
