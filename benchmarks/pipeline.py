"""From a move's bytes leaving the source to its price and its signal being in the journal.

Windows of a round of 400 boards are played at the pace of their clocks, and the time between is
skipped. Each stands for the moves that are nearer to it than to any other. Few of those moves shift
the title odds, so `title_signals` measures those.

Usage: python -m benchmarks.pipeline [FOLDER_OF_PGNS [kafka|embedded]]
Without a folder, the demo's generated games and clocks are used.
"""

import json
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.clocked_round import Board, assemble, moves_between
from benchmarks.live_stack import Stack, live_stack
from plyodds.runtime.wiring import DEMO
from plyodds_dashboard.journal.compression import Compressor
from plyodds_dashboard.journal.writer import FILE_NAME, open_to_read
from plyodds_ingest.games.repairs import ends_with_king_in_centre

ROUND = 8
WINDOW_SECONDS = 50
WINDOW_MINUTES = (0.5, 4, 15, 45, 100)
RUSH = 10
SHIFT = 0.0005  # of a team's title odds: the least that makes a forecast
STAGES = ("ingest", "engine", "pricer", "price", "forecast", "signal")
Move = tuple[str, int]  # a game and a ply


def play(stack: Stack, moves: Iterable[tuple[float, Board, int]]) -> set[Move]:
    """Each move comes with its seconds from now."""
    began, played = time.monotonic(), set()
    for at, board, ply in sorted(moves, key=lambda move: move[0]):
        time.sleep(max(began + at - time.monotonic(), 0))
        stack.push(place := int(board.id) - 1, ply)
        played.add((stack.seats[place].game, ply))
    return played


def window(
    boards: Sequence[Board], start: float, seconds: float = WINDOW_SECONDS, speed: float = 1
) -> list[tuple[float, Board, int]]:
    moves = moves_between(boards, start, start + speed * seconds)
    return [((at - start) / speed, board, ply) for at, board, ply in moves]


def skip_to(stack: Stack, start: float) -> None:
    stack.settle(1)  # or the last moves of a window would wait behind all that is skipped
    for place, board in enumerate(stack.boards):
        stack.push(place, board.ply_at(start))
    stack.settle()


def stored(stack: Stack, topic: str) -> Iterator[tuple[float, dict[str, Any]]]:
    packer = Compressor()
    with closing(open_to_read(stack.folder / "data" / FILE_NAME)) as db:
        query = "SELECT stored_at, body FROM messages JOIN streams ON stream = streams.id"
        for at, body in db.execute(f"{query} WHERE topic = ? ORDER BY messages.id", (topic,)):
            yield at, json.loads(packer.unpack(body))


def made(message: dict[str, Any]) -> float:
    return datetime.fromisoformat(message["produced_at"]).timestamp()


def reached(stack: Stack) -> dict[str, dict[Move, float]]:
    """When each move got to the end of each stage."""
    times: dict[str, dict[Move, float]] = defaultdict(dict)
    moves: dict[str, Move] = {}  # by when ingest saw them, which all that follows repeats

    for _, analysis in stored(stack, "analyses"):
        times["engine"].setdefault((analysis["game"], analysis["ply"]), made(analysis))
    for at, price in stored(stack, "prices"):
        if (move := (price["game"], price["ply"])) not in times["price"]:
            times["pricer"][move], times["price"][move] = made(price), at
            if price["current"]:
                moves[price["observed_at"]] = move
    for _, game in stored(stack, "games"):
        if seen := moves.get(game["observed_at"]):
            times["ingest"].setdefault(seen, made(game))
    return times | _odds_moved(stack, times["pricer"])


def _odds_moved(stack: Stack, priced: dict[Move, float]) -> dict[str, dict[Move, float]]:
    """For the moves that shifted the odds themselves, and not just by a later, deeper search."""
    signalled: dict[str, float] = {}
    for at, signal in stored(stack, "signals"):
        signalled.setdefault(signal["observed_at"], at)
    times: dict[str, dict[Move, float]] = {"forecast": {}, "signal": {}}
    for _, forecast in stored(stack, "forecasts"):
        for mover in forecast["movers"]:
            move = mover["game"], mover["ply"]
            if move in priced and abs(mover["by_move"]) >= SHIFT:
                times["forecast"].setdefault(move, made(forecast))
                if forecast["observed_at"] in signalled:
                    times["signal"].setdefault(move, signalled[forecast["observed_at"]])
    return times


def report(stack: Stack, windows: dict[str, set[Move]]) -> None:
    times = reached(stack)
    every = np.concatenate([board.times for board in stack.boards])
    middles = 60 * np.array(WINDOW_MINUTES) + WINDOW_SECONDS / 2
    stands_for = np.bincount(np.abs(every[:, None] - middles).argmin(axis=1))

    def row(label: str, weighted: list[tuple[Move, float]]) -> None:
        cells = []
        for stage in STAGES:
            own = [
                (times[stage][m] - stack.sent_at[m], w) for m, w in weighted if m in times[stage]
            ]
            waits, weights = zip(*own or [(np.nan, 1)], strict=True)
            found = np.percentile(waits, [50, 99], weights=weights, method="inverted_cdf")
            cells.append("{:.0f} / {:.0f}".format(*1000 * found).rjust(13))
        signals = sum(move in times["signal"] for move, _ in weighted)
        print(f"{label:18}{len(weighted):6}{signals:8}", *cells)

    print(f"{'ms, median / 99th':18}{'moves':>6}{'signals':>8}", *(s.rjust(13) for s in STAGES))
    for label, moves in windows.items():
        row(label, [(move, 1) for move in moves])
    shares = zip(windows.values(), stands_for, strict=False)
    row("whole round", [(move, count / len(own)) for own, count in shares for move in own])
    played = set[Move]().union(*windows.values())
    print(f"moves with no price: {len(played - times['price'].keys())}")
    slow = {move for move in played if times["price"].get(move, 0) - stack.sent_at[move] > 1}
    held = sum(ends_with_king_in_centre(stack.play_to(*move)) for move in slow)
    print(f"prices later than 1 s: {len(slow)}, of which {held} were king moves held on purpose")


def run(boards: list[Board], transport: str) -> None:
    with (
        tempfile.TemporaryDirectory() as name,
        live_stack(boards, Path(name), transport == "kafka", ROUND) as stack,
    ):
        windows = {}
        for minute in WINDOW_MINUTES:
            print(f"{transport}: minute {minute}", file=sys.stderr)
            skip_to(stack, 60 * minute)
            windows[f"minute {minute}"] = play(stack, window(boards, 60 * minute))
        start, third = 60 * WINDOW_MINUTES[-1] + WINDOW_SECONDS, WINDOW_SECONDS * 2 // 3
        windows[f"{RUSH} times the pace"] = play(stack, window(boards, start, third, RUSH))
        windows["just after"] = play(stack, window(boards, start + RUSH * third, third))
        stack.settle()
        print(f"\n{transport}: {stack.memory()} in our services and their engines")
        report(stack, windows)


if __name__ == "__main__":
    assembled = assemble(Path(sys.argv[1]) if sys.argv[1:] else DEMO.parent)
    for each in sys.argv[2:] or ("kafka", "embedded"):
        run(assembled, each)
