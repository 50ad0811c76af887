"""The journal: writing every message, and reading it back."""
