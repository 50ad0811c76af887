"""Replaying a past round as it was played."""
