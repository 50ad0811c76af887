"""The journal of every message."""
