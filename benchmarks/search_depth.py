"""What a deeper search is worth, on one random ply of each game that has probes and %eval.

With so few positions, log loss against results is noisy. So each price is also scored against
the price from the file's %eval: that excess log loss measures the same thing far more finely.

Usage: python -m benchmarks.search_depth PROBES MODEL POSITIONS PGN...
"""

import asyncio
import random
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from plyodds_common.messages import PROBE_NODES
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.settings import load_settings
from plyodds_engine.stockfish.locate import find_stockfish
from plyodds_engine.stockfish.pool import Pool
from plyodds_lab.data.games import OUTCOMES, classical_games, without_result_signal
from plyodds_lab.data.probes import ProbeTable, searches_from
from plyodds_pricer.game.history import advantage, probe_score
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.full import Models
from plyodds_pricer.models.light import Model
from plyodds_pricer.models.pgn_eval_scales import on_probe_scale
from plyodds_pricer.quote import Quoter

BUDGETS = (30_000, 100_000, 400_000)
Sample = tuple[GameTimeline, int, int, int]  # a game, a ply, its %eval, and the outcome


def samples(table: ProbeTable, model: Model, files: list[Path]) -> Iterator[Sample]:
    dice = random.Random(0)
    for path in files:
        probed = table.of_file(path)
        for game in (game for game in classical_games(path) if game.number in probed):
            parsed = without_result_signal(game.parse())
            record = GameTimeline(parsed.play)
            for ply, search in enumerate(
                searches_from(probed[game.number])[: len(record.positions)]
            ):
                if search:
                    record.add_probe(ply, search)
            ply = dice.randint(10, max(len(parsed.evals), 10))
            if ply in record.probes and (score := parsed.evals[ply - 1]) is not None:
                scaled = on_probe_scale(score, parsed.play.year, model.card.eval_scales)
                yield record, ply, scaled, OUTCOMES[game.result]


async def searched(chosen: list[Sample], kind: str, nodes: int) -> list[int]:
    settings = load_settings()
    async with Pool(find_stockfish(settings), settings.engines, kind) as pool:
        found = await asyncio.gather(
            *(pool.search(None, r.play.moves[:ply], nodes) for r, ply, *_ in chosen)
        )
    return [
        probe_score(search, ply % 2 == 0) or 0
        for search, (_, ply, *_) in zip(found, chosen, strict=True)
    ]


def main(probes: Path, model: Model, count: int, files: list[Path]) -> None:
    every = list(samples(ProbeTable(probes), model, files))
    chosen = random.Random(0).sample(every, min(count, len(every)))
    happened = np.eye(3, dtype=bool)[[outcome for *_, outcome in chosen]]

    def prices(scores: list[int], nodes: int) -> np.ndarray:
        odds = []
        for (record, ply, *_), score in zip(chosen, scores, strict=True):
            record.add_deep_score(ply, score)
            odds.append(
                Quoter(Models(model), shipped_ratings().model, record)
                .quote(ply, nodes, reasons=False)
                .odds
            )
        return np.array(odds)

    evals = [score for _, _, score, _ in chosen]
    best = prices(evals, model.card.deep_nodes)
    print(f"{len(chosen)} positions; log loss from %eval {-np.log(best[happened]).mean():.4f}")
    print("nodes    log loss  minus %eval's     excess            gap in score from %eval (0 to 2)")
    for nodes in (PROBE_NODES, *BUDGETS):
        scores = asyncio.run(searched(chosen, model.card.search, nodes))
        odds = prices(scores, nodes)
        real, excess = np.log(best / odds)[happened], (best * np.log(best / odds)).sum(axis=1)
        spread = (f"{x.mean():+.4f} ± {x.std() / len(x) ** 0.5:.4f}" for x in (real, excess))
        gap = np.mean(
            [abs(advantage(a) - advantage(b)) for a, b in zip(scores, evals, strict=True)]
        )
        print(
            f"{nodes:<8} {-np.log(odds[happened]).mean():.4f}    {'  '.join(spread)}  {gap:.3f}",
            flush=True,
        )


if __name__ == "__main__":
    main(
        Path(sys.argv[1]), Model(Path(sys.argv[2])), int(sys.argv[3]), list(map(Path, sys.argv[4:]))
    )
