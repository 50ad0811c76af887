"""Stockfish: its processes, and the worker that feeds them."""
