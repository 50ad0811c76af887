"""Talking to a UCI program."""
