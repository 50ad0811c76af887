"""Drawing runs, and reading odds from them. No I/O."""
