"""Data sets, training, evaluation and backtests."""
