"""Loading an event from the files and sources that describe it."""
