"""Polymarket, live."""
