"""Endings: their theoretical results, and what people make of them."""
