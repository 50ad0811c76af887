"""Sizing all contracts together, on the ways in which they can pay."""
