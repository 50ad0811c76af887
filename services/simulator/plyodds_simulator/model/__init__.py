"""The odds of what is still to be played. No I/O."""
