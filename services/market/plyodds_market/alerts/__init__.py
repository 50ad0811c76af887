"""Telling a person of a signal."""
