"""Deciding what to search next. No I/O."""
