"""From a list of names to a sized book. The books are synthetic, and so is every edge in them."""

from pathlib import Path

import plyodds

HERE = Path(__file__).parent / "candidates"
PLAYERS, BOOKS = HERE / "players.csv", HERE / "synthetic_books.jsonl"

contracts = ["win:Sindarov", "top3:Sindarov", "ahead:Caruana>Nakamura", "playoff"]
print(plyodds.fair(PLAYERS, contracts, preset="candidates"))

held = HERE / "positions.csv"
print(plyodds.portfolio(PLAYERS, BOOKS, positions=held, bankroll=2000, preset="candidates"))
