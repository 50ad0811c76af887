"""Fitting the ratings model."""
