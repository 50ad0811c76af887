"""The store of snapshots and caches, in memory or on Redis."""
