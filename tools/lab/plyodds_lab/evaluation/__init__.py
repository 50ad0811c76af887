"""Scoring and charting prices."""
