"""Forecasts and order books in, signals out."""
