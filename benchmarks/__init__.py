"""Benchmarks and long checks. Run each with `python -m benchmarks.NAME` on idle cores."""
