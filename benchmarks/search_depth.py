"""What a deeper search is worth, on one random ply of each game that has probes and %eval.

With so few positions, log loss against results is noisy. So each price is scored against the price
from the file's %eval: that excess log loss measures the same thing far more finely. How far the
price then moves is set beside the error that it claimed.

Usage: python -m benchmarks.search_depth PROBES MODEL POSITIONS PGN...
"""

import asyncio
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plyodds_common.messages import PROBE_NODES, Search
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.settings import load_settings
from plyodds_engine.stockfish.locate import find_stockfish
from plyodds_engine.stockfish.pool import Pool
from plyodds_ingest.pgn.game import PgnGame
from plyodds_lab.data.games import classical_games, without_result_signal
from plyodds_lab.data.probes import ProbeTable, searches_from
from plyodds_pricer.game.history import probe_score
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.full import Models
from plyodds_pricer.models.light import Model
from plyodds_pricer.models.pgn_eval_scales import on_probe_scale
from plyodds_pricer.quote import PlyQuote, Quoter

BUDGETS = (100_000, 400_000)


@dataclass(frozen=True)
class Sample:
    """A game cut at one ply, with its probes, and that ply's %eval."""

    timeline: GameTimeline
    quoter: Quoter
    ply: int
    by_eval: int

    def quote(self, score: int, nodes: int) -> PlyQuote:
        self.timeline.add_deep_score(self.ply, score)
        return self.quoter.quote(self.ply, nodes, reasons=False)


def samples(table: ProbeTable, model: Model, files: list[Path]) -> Iterator[Sample]:
    """In a random order."""
    dice = random.Random(0)
    probed = {path: table.of_file(path) for path in files}
    games: list[tuple[PgnGame, Path]] = [
        (game, path)
        for path in files
        for game in (classical_games(path) if probed[path] else ())
        if game.number in probed[path]
    ]
    for game, path in dice.sample(games, len(games)):
        parsed, probes = (
            without_result_signal(game.parse()),
            searches_from(probed[path][game.number]),
        )
        ply = dice.randint(10, max(len(parsed.evals), 10))
        if (
            ply <= len(parsed.evals)
            and probes[ply]
            and (score := parsed.evals[ply - 1]) is not None
        ):
            play = parsed.play
            cut = {"moves": play.moves[:ply], "clocks": play.clocks[:ply]}
            timeline = GameTimeline(play.model_copy(update=cut))
            for at, probe in enumerate(probes[: ply + 1]):
                if probe:
                    timeline.add_probe(at, probe)
            quoter = Quoter(Models(model), shipped_ratings().model, timeline)
            yield Sample(
                timeline, quoter, ply, on_probe_scale(score, play.year, model.card.eval_scales)
            )


async def searched(chosen: list[Sample], kind: str, nodes: int) -> list[Search | None]:
    settings = load_settings()
    async with Pool(find_stockfish(settings), settings.engines, kind, seconds=600) as pool:
        lines = (each.timeline.play.moves for each in chosen)
        return await asyncio.gather(*(pool.search(None, moves, nodes) for moves in lines))


def main(probes: Path, model: Model, count: int, files: list[Path]) -> None:
    chosen = [
        each
        for _, each in zip(range(count), samples(ProbeTable(probes), model, files), strict=False)
    ]
    best = np.array([each.quote(each.by_eval, model.card.deep_nodes).odds for each in chosen])
    print(f"{len(chosen)} positions\nnodes    excess log loss  rms move  rms error")
    for nodes in (PROBE_NODES, *BUDGETS):
        searches = asyncio.run(searched(chosen, model.card.search, nodes))
        quotes = [
            each.quote(probe_score(search, each.ply % 2 == 0) or 0, nodes)
            for each, search in zip(chosen, searches, strict=True)
        ]
        odds, errors = np.array([q.odds for q in quotes]), np.array([q.error or 0 for q in quotes])
        excess, moves = (best * np.log(best / odds)).sum(axis=1), np.abs(best - odds).max(axis=1)
        moved, claimed = (np.sqrt(np.mean(each**2)) for each in (moves, errors))
        print(
            f"{nodes:<8} {excess.mean():.4f} ± {excess.std() / len(excess) ** 0.5:.4f}  "
            f"{moved:.3f}     {claimed:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main(
        Path(sys.argv[1]), Model(Path(sys.argv[2])), int(sys.argv[3]), list(map(Path, sys.argv[4:]))
    )
