"""Fitting the light tier's model."""
