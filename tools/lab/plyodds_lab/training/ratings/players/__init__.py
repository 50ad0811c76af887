"""Fitting the model of individuals."""
