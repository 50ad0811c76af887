"""Ways to spend a probe's time, each set against a file's %eval on the same plies.

Scores are tanh(centipawns / 200). Error is the root mean square of the gap from %eval, and noise
that of the gap's change from one ply to the next. The searches take turns, ply by ply, so that
the machine's load affects their CPU times alike. Those times are read from Linux's /proc.

Usage: python -m benchmarks.searches GAMES PGN...
"""

import asyncio
import random
import sys
import time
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

    async def start_game(self) -> None:
        await self.start()
        await self._ask("ucinewgame\nisready", "readyok")

    def cpu_seconds(self) -> float:
        """The engine's, and ours for talking to it."""
        assert self._process
        threads = Path(f"/proc/{self._process.pid}/task").glob("*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in threads) / 1e9 + time.process_time()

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


def figures(gaps: Sequence[Sequence[float]]) -> str:
    every = np.concatenate(gaps), np.concatenate([np.diff(game) for game in gaps])
    return "  ".join(f"{np.nanmean(each**2) ** 0.5:5.3f}" for each in every)


async def main(games: Sequence[Parsed]) -> None:
    program = find_stockfish(load_settings())
    engines = {name: Experimental(program, kind) for name, (kind, _) in RECIPES.items()}
    seconds: dict[str, float] = defaultdict(float)
    gaps: dict[tuple[str, bool], dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for number, game in enumerate(games):
        await asyncio.gather(*(engine.start_game() for engine in engines.values()))
        for ply in range(FIRST_PLY, len(game.evals)):  # not the last, which may be mate
            deep = np.array(game.evals[ply - 1], float)
            for name, engine in engines.items():
                began = engine.cpu_seconds()
                search = await RECIPES[name][1](engine, game.play.moves[:ply])
                seconds[name] += engine.cpu_seconds() - began
                assert search
                for whole, score in ((False, search.scores[0]), (True, search.by_depth[-1])):
                    gap = np.tanh((-1) ** ply * score / 200) - np.tanh(deep / 200)
                    gaps[name, whole][number].append(gap)
    await asyncio.gather(*(engine.stop() for engine in engines.values()))
    plies = sum(map(len, gaps[ONE_LINE, False].values()))
    print(f"{plies} plies of {len(games)} games")
    print(f"{'search':22}  CPU ms  error  noise  and from its last whole iteration")
    for name in RECIPES:
        both = "  ".join(figures([*gaps[name, whole].values()]) for whole in (False, True))
        print(f"{name:22}  {1000 * seconds[name] / plies:6.1f}  {both}")


if __name__ == "__main__":
    files = pgn_files([Path(each) for each in sys.argv[2:]])
    asyncio.run(main(evaluated_games(files, int(sys.argv[1]))))
