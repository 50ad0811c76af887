"""Ways to spend a probe's time, each set against a file's %eval on the same plies.

Scores are tanh(centipawns / 200). Error is the root mean square of the gap from %eval, and noise
that of the gap's change from one ply to the next. The searches take turns, game by game, so that
the machine's load affects their CPU times alike.

Usage: python -m benchmarks.searches GAMES PGN...
"""

import asyncio
import os
import random
import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

import numpy as np

from plyodds_common.messages import ONE_LINE, PROBE_NODES, THREE_LINES, Search
from plyodds_common.settings import load_settings
from plyodds_engine.stockfish.engine import Stockfish
from plyodds_engine.stockfish.locate import find_stockfish
from plyodds_engine.uci.parse import read_one_line
from plyodds_engine.uci.process import search_from_scratch
from plyodds_ingest.pgn.game import Parsed
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_lab.data.games import pgn_files, without_result_signal

LEAST_RATING = 2500
FIRST_PLY = 9
Moves = Sequence[str]


class Experimental(Stockfish):
    """Searches of one line that the product does not make."""

    async def one_line(self, *steps: tuple[Moves, int], keep_hash: bool = False) -> Search | None:
        """Each step is a position and its nodes. The hash is kept between steps."""
        output = ""
        for number, (moves, nodes) in enumerate(steps):
            commands = search_from_scratch(None, moves, nodes)
            kept = commands.removeprefix("ucinewgame\n")
            output = await self._ask(kept if number or keep_hash else commands, "bestmove", 60)
        return read_one_line(output, steps[-1][1], output, PROBE_NODES)


Recipe = Callable[[Experimental, Moves], Awaitable[Search | None]]
RECIPES: dict[str, tuple[str, Recipe]] = {
    THREE_LINES: (THREE_LINES, lambda engine, moves: engine.search(None, moves)),
    ONE_LINE: (ONE_LINE, lambda engine, moves: engine.search(None, moves)),
    "one line alone": (ONE_LINE, lambda engine, moves: engine.one_line((moves, 10_000))),
    "after the ply before": (
        ONE_LINE,
        lambda engine, moves: engine.one_line((moves[:-1], 3_000), (moves, 7_000)),
    ),
    "hash kept all game": (
        ONE_LINE,
        lambda engine, moves: engine.one_line((moves, 10_000), keep_hash=True),
    ),
}


def evaluated_games(files: Sequence[Path], count: int) -> list[Parsed]:
    games = [
        game
        for path in files
        for game in read_pgn(path)
        if min(game.white.rating or 0, game.black.rating or 0) >= LEAST_RATING
        and game.movetext.count("%eval") > 4 * FIRST_PLY
        and "fen" not in game.tags
    ]
    return [without_result_signal(game.parse()) for game in random.Random(0).sample(games, count)]


async def search_game(program: str, name: str, moves: Moves) -> list[Search]:
    """Every ply but the last, which may be mate."""
    kind, recipe = RECIPES[name]
    engine = Experimental(program, kind)
    await engine.start()
    found = [await recipe(engine, moves[:ply]) for ply in range(FIRST_PLY, len(moves))]
    await engine.stop()
    return [search for search in found if search]


def cpu_seconds() -> float:
    """Ours, and that of the engines that have been stopped."""
    return sum(os.times()[:4])


def figures(gaps: Sequence[Sequence[float]]) -> str:
    every = np.concatenate(gaps), np.concatenate([np.diff(game) for game in gaps])
    return "  ".join(f"{np.nanmean(each**2) ** 0.5:5.3f}" for each in every)


def main(count: int, files: Sequence[Path]) -> None:
    program, games = find_stockfish(load_settings()), evaluated_games(files, count)
    seconds: dict[str, float] = defaultdict(float)
    gaps: dict[tuple[str, bool], list[list[float]]] = defaultdict(list)
    for game in games:
        deep = np.tanh(np.array(game.evals[FIRST_PLY - 1 : -1], float) / 200)
        signs = (-1) ** np.arange(FIRST_PLY, len(game.evals))
        for name in RECIPES:
            began = cpu_seconds()
            asyncio.run(search_game(program, name, ()))
            started = cpu_seconds()
            searches = asyncio.run(search_game(program, name, game.play.moves))
            seconds[name] += cpu_seconds() - started - (started - began)
            for whole in (False, True):
                scores = [each.by_depth[-1] if whole else each.scores[0] for each in searches]
                gaps[name, whole].append(np.tanh(signs * scores / 200) - deep)
    plies = sum(map(len, gaps[ONE_LINE, False]))
    print(f"{plies} plies of {len(games)} games")
    print(f"{'search':22}  CPU ms  error  noise  and from its last whole iteration")
    for name in RECIPES:
        both = "  ".join(figures(gaps[name, whole]) for whole in (False, True))
        print(f"{name:22}  {1000 * seconds[name] / plies:6.1f}  {both}")


if __name__ == "__main__":
    main(int(sys.argv[1]), pgn_files([Path(each) for each in sys.argv[2:]]))
