"""What a running process needs: its life cycle, health, retries and diagnostics."""
