"""From a move that shifts the title odds to its signal in the journal, in a round of 400 boards.

At their own pace a whole round has a few hundred such moves. So the leading boards are played much
faster, at random moments, while the others keep the pace of their clocks. Rounds are played until
there are enough signals.

Usage: python -m benchmarks.title_signals FOLDER_OF_PGNS [kafka|embedded [SIGNALS]]
"""

import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.clocked_round import Board, assemble
from benchmarks.live_stack import live_stack
from benchmarks.pipeline import STAGES, play, reached, skip_to, window
from plyodds_ingest.games.repairs import ends_with_king_in_centre

ROUND = 10
LEADING_BOARDS, SECONDS_A_MOVE = 24, 10
START, SECONDS = 45 * 60, 450


def hurried(board: Board, dice: random.Random) -> Iterator[tuple[float, Board, int]]:
    at = 0.0
    for ply in range(board.ply_at(START) + 1, len(board.times) + 1):
        if (at := at + 1 + dice.expovariate(1 / (SECONDS_A_MOVE - 1))) < SECONDS:
            yield at, board, ply


def waits_of_a_round(boards: list[Board], kafka: bool, dice: random.Random) -> list[list[float]]:
    """The ms from each move that gave a signal until the end of each stage."""
    leaders = [move for board in boards[:LEADING_BOARDS] for move in hurried(board, dice)]
    with (
        tempfile.TemporaryDirectory() as name,
        live_stack(boards, Path(name), kafka, ROUND) as stack,
    ):
        skip_to(stack, START)
        played = play(stack, leaders + window(boards[LEADING_BOARDS:], START, SECONDS))
        stack.settle()
        times = reached(stack)
    shifting = played & times["forecast"].keys()
    held = {move for move in shifting if ends_with_king_in_centre(stack.play_to(*move))}
    signalled = (shifting & times["signal"].keys()) - held
    print(
        f"{len(played):,} moves; {len(shifting)} shifted the odds, of which {len(held)} were king",
        f"moves held on purpose and {len(shifting - held - signalled)} changed no signal",
        flush=True,
    )
    return [
        [1000 * (times[stage].get(move, np.nan) - stack.sent_at[move]) for stage in STAGES]
        for move in signalled
    ]


def main(folder: Path, transport: str = "kafka", wanted: str = "1000") -> None:
    boards, dice, waits = assemble(folder), random.Random(0), list[list[float]]()
    while len(waits) < int(wanted):
        longest_first = sorted(dice.sample(boards, len(boards)), key=lambda b: len(b.times) < 80)
        seated = [Board(str(n), b.play, b.times) for n, b in enumerate(longest_first, start=1)]
        waits += waits_of_a_round(seated, transport == "kafka", dice)
        figures = np.nanpercentile(waits, [50, 99], axis=0).T
        cells = (f"{s} {a:.0f} / {b:.0f}" for s, (a, b) in zip(STAGES, figures, strict=True))
        print(f"{len(waits):,} signals; ms, median / 99th:", ", ".join(cells), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
