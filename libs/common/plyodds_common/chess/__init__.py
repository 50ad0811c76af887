"""The game itself: boards, lines of moves, clocks and names."""
