"""Scoring past forecasts and signals against what happened."""
