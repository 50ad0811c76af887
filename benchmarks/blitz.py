"""From a move to a price that knows of it, with 130 real games at 3+2 played at their own pace.

They come from a stand-in broadcast as an Olympiad's boards, so every service has its work.

Usage: python -m benchmarks.blitz FOLDER_OF_PGNS [kafka|embedded [SECONDS]]
"""

import math
import sys
import tempfile
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.clocked_round import timed_boards
from benchmarks.live_stack import live_stack
from benchmarks.peak_memory import cpu_ms
from benchmarks.pipeline import ROUND, play, reached, skip_to, window
from plyodds_ingest.games.repairs import ends_with_king_in_centre
from plyodds_lab.data.games import finished_games, pgn_files

BOARDS, STARTED_WITHIN_SECONDS = 130, 5
FIRST_CLOCKS = 181, 182  # few games state their time control, but these are of 3+2


def main(folder: Path, transport: str = "kafka", seconds: str = "180") -> None:
    plays = (game.parse().play for path in pgn_files([folder]) for game in finished_games(path))
    blitz = (
        each.with_time_control("3+2")
        for each in plays
        if any(clock in FIRST_CLOCKS for clock in each.clocks[:1])
    )
    boards = list(islice(timed_boards(blitz, STARTED_WITHIN_SECONDS), BOARDS))
    moves = window(boards, 0, float(seconds))
    with (
        tempfile.TemporaryDirectory() as name,
        live_stack(boards, Path(name), transport == "kafka", ROUND) as stack,
    ):
        skip_to(stack, 0)
        before = cpu_ms()
        played = play(stack, moves)
        used, backlog = cpu_ms() - before, stack.metric("plyodds_engine_backlog")
        stack.settle()
        priced = reached(stack)["price"]
    # A position that is left before it is probed gets its own price later, as history.
    own_price = np.array([priced[move] - stack.sent_at[move] for move in played])
    for game, ply in sorted(played, reverse=True):
        priced[game, ply] = min(priced[game, ply], priced.get((game, ply + 1), math.inf))
    held = {move for move in played if ends_with_king_in_centre(stack.play_to(*move))}
    began = min(stack.sent_at[move] for move in played)
    print(f"{len(boards)} boards, {len(played):,} moves, all priced")
    print(f"their own prices, history included: 99th {np.percentile(own_price, 99):.1f} s")
    print(f"{len(held)} king moves to the centre are held on purpose, and left out")
    minutes = {move: int(stack.sent_at[move] - began) // 60 + 1 for move in played - held}
    for minute in (*sorted(set(minutes.values())), None):
        own = [move for move, at in minutes.items() if minute in (at, None)]
        waits = [1000 * (priced[move] - stack.sent_at[move]) for move in own]
        median, slow = np.percentile(waits, [50, 99])
        label = f"minute {minute}" if minute else "in all"
        print(f"{label}: {len(own):,} moves, median {median:.0f} ms, 99th {slow:.0f} ms")
    costs = ", ".join(f"{name} {ms / len(played):.1f}" for name, ms in used.most_common())
    print(f"probes waiting at the end: {backlog:.0f}; ms of CPU a move: {costs}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
