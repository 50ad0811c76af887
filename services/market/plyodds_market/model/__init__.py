"""Contracts and order books, as any venue has them. No I/O."""
