"""Kalshi, through the calls that need no key."""
