"""A tournament: its rules, teams and rounds, and the event file that describes it."""
