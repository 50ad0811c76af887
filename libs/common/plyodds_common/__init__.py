"""What every service shares: messages, transports, settings and the ratings model."""
