"""Following a running event."""
