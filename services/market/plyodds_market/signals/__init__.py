"""Deciding each contract's signal. No I/O."""
