"""Chess-Results: the official record of a team event."""
