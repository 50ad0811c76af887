"""Individual events from their games: stages, rounds and ties."""
