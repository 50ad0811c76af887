"""Memory over 11 rounds of 400 boards. The same 100 games fill them all, so probes are cached.

Usage: python -m benchmarks.whole_event FOLDER_OF_PGNS EMPTY_FOLDER [kafka|embedded [MOST_PLIES]]
"""

import os
import sys
import time
from pathlib import Path

from benchmarks.clocked_round import BOARDS, assemble
from benchmarks.live_stack import ROUNDS, live_stack
from tests.support.servers import fetch, wait_for

PLIES_AT_ONCE = 50


def main(games: Path, folder: Path, kafka: bool, most_plies: int | None) -> None:
    # A round takes minutes here, so the sources are asked more often, but within the day's budget.
    os.environ.update(PLYODDS_LICHESS_POLL_SECONDS="1", PLYODDS_CHESS_RESULTS_SECONDS="10")
    os.environ.update(PLYODDS_CHESS_RESULTS_BUDGET="2000")
    boards = assemble(games, BOARDS // 4) * 4
    with live_stack(boards, folder, kafka, 1) as stack:
        for number in range(1, ROUNDS + 1):
            began, url = time.monotonic(), f"{stack.urls['dashboard']}/api/v1/event"
            stack.begin(number)
            wait_for(lambda n=number, url=url: f'"live-{n}"' in fetch(url)[1], "the round", 300)
            wait_for(stack.is_streaming, "the round's streams", 300)
            lengths = [len(board.times[:most_plies]) for board in boards]
            for ply in range(0, max(lengths), PLIES_AT_ONCE):
                for place in (place for place, length in enumerate(lengths) if length > ply):
                    over = lengths[place] <= ply + PLIES_AT_ONCE and number < ROUNDS
                    reached = min(ply + PLIES_AT_ONCE, lengths[place])
                    stack.push(place, reached, stack.seats[place].result if over else "*")
                stack.settle(1)
            stack.settle()
            took = time.monotonic() - began
            print(f"round {number}: {stack.memory()}, {took:.0f} s", flush=True)


if __name__ == "__main__":
    most = int(sys.argv[4]) if sys.argv[4:] else None
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:4] != ["embedded"], most)
