"""Fitting how likely each of the engine's moves is, and checking it on events held out.

Usage: python -m plyodds_lab.training.move_choice OUTPUT.json POSITIONS PGN...
"""

import asyncio
import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from scipy.optimize import minimize
from scipy.special import log_softmax

from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.chess.names import slug
from plyodds_common.messages import Play
from plyodds_common.ratings.model import Floats
from plyodds_common.settings import load_settings
from plyodds_engine.scheduling.move_choice import MoveChoice, describe_choices
from plyodds_engine.stockfish.engine import RANKING_LINES, RANKING_NODES
from plyodds_engine.stockfish.locate import find_stockfish
from plyodds_engine.stockfish.pool import Pool
from plyodds_engine.uci.parse import RankedMove
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_lab.data.games import pgn_files, without_result_signal
from plyodds_lab.data.probes import write_whole

_LEAST_RATING = 2000
_PLIES_PER_GAME = 3
_HELD_OUT_ONE_FILE_IN = 4
_RIDGE = 0.25
_BANDS = (0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.9, 1)
_RANKING = TypeAdapter(tuple[RankedMove, ...])


@dataclass(frozen=True)
class Decision:
    """A game up to some ply, and the move that came next."""

    play: Play
    played: str
    held_out: bool


@dataclass(frozen=True)
class Choices:
    """Decisions as arrays by [decision, choice]. The last choice is any unranked move."""

    features: Floats
    absent: Floats  # minus infinity where a position has fewer choices, and otherwise 0
    chosen: Floats  # 1 for the one that was played

    def log_likelihoods(self, weights: Floats) -> Floats:
        found: Floats = log_softmax(self.features @ weights + self.absent, axis=1)
        return found

    def log_loss(self, weights: Floats) -> float:
        return float(-self.log_likelihoods(weights)[self.chosen == 1].mean())

    def where(self, kept: Floats) -> "Choices":
        return Choices(self.features[kept == 1], self.absent[kept == 1], self.chosen[kept == 1])


def sample_decisions(files: Sequence[Path], count: int) -> Iterator[Decision]:
    """A few plies from as many events as can be, so that large opens do not swamp the rest."""
    dice = random.Random(0)
    per_file = -(-count // (_PLIES_PER_GAME * len(files)))
    for number, path in enumerate(files):
        games = [
            game
            for game in read_pgn(path)
            if min(game.white.rating or 0, game.black.rating or 0) >= _LEAST_RATING
            and "%clk" in game.movetext
        ]
        for game in dice.sample(games, min(per_file, len(games))):
            play = without_result_signal(game.parse()).play
            plies = range(1, len(play.moves))
            for ply in dice.sample(plies, min(_PLIES_PER_GAME, len(plies))):
                so_far = {"moves": play.moves[:ply], "clocks": play.clocks[:ply]}
                held_out = number % _HELD_OUT_ONE_FILE_IN == 0
                yield Decision(play.model_copy(update=so_far), play.moves[ply], held_out)


async def rank(decisions: Sequence[Decision]) -> list[tuple[RankedMove, ...]]:
    """Rankings are kept in the cache, so that this can be stopped and resumed."""
    settings = load_settings()

    async def ranking_of(play: Play) -> tuple[RankedMove, ...]:
        folder = f"{slug(pool.name or 'none')}-{RANKING_NODES}-{RANKING_LINES}"
        name = f"{line_hashes(play.start_fen, play.moves)[-1]}.json"
        path = settings.cache / "lab" / "rankings" / folder / name
        if not path.exists() and (found := await pool.rank_moves(play.start_fen, play.moves)):
            write_whole(path, _RANKING.dump_json(found))
        return _RANKING.validate_json(path.read_bytes())

    async with Pool(find_stockfish(settings), settings.engines) as pool:
        return await asyncio.gather(*(ranking_of(each.play) for each in decisions))


def tabulate(
    decisions: Sequence[Decision], rankings: Sequence[Sequence[RankedMove]]
) -> tuple[list[str], Choices]:
    described = [describe_choices(d.play, r) for d, r in zip(decisions, rankings, strict=True)]
    names = sorted({name for choices in described for choice in choices for name in choice})
    shape = len(decisions), RANKING_LINES + 1
    table = Choices(np.zeros((*shape, len(names))), np.full(shape, -np.inf), np.zeros(shape))
    for row, (decision, ranking) in enumerate(zip(decisions, rankings, strict=True)):
        for column, choice in enumerate(described[row]):
            table.features[row, column] = [choice.get(name, 0) for name in names]
            table.absent[row, column] = 0
        moves = [each.move for each in ranking]
        table.chosen[row, moves.index(decision.played) if decision.played in moves else -1] = 1
    return names, table


def fit(table: Choices) -> Floats:
    def penalised(weights: Floats) -> float:
        return table.log_loss(weights) + _RIDGE * float(weights @ weights) / len(table.chosen)

    weights: Floats = minimize(penalised, np.zeros(table.features.shape[-1])).x
    return weights


def report(fitting: Choices, held_out: Choices) -> None:
    weights = fit(fitting)
    by_rank = -np.log(fitting.chosen.mean(axis=0)) @ held_out.chosen.mean(axis=0)
    print(f"held out: {len(held_out.chosen)} positions")
    print(f"log loss {held_out.log_loss(weights):.3f}; from the engine's order alone {by_rank:.3f}")
    said, played = np.exp(held_out.log_likelihoods(weights))[:, :-1], held_out.chosen[:, :-1]
    in_order = np.take_along_axis(played, np.argsort(-said, axis=1), axis=1)
    shares = " ".join(f"{share:.0%}" for share in in_order.mean(axis=0).cumsum())
    print(f"the move played is among the likeliest 1, 2, ...: {shares}")
    print("likelihood  moves   said  played")
    for low, high in pairwise(_BANDS):
        if (band := (said > low) & (said <= high)).any():
            means = f"{said[band].mean():5.1%}  {played[band].mean():6.1%}"
            print(f"{low:4.0%}-{high:<5.0%} {band.sum():6}  {means}")


def main(output: Path, count: int, files: Sequence[Path]) -> None:
    decisions = list(sample_decisions(files, count))
    names, table = tabulate(decisions, asyncio.run(rank(decisions)))
    held_out = np.array([float(each.held_out) for each in decisions])
    report(table.where(1 - held_out), table.where(held_out))
    fitted = MoveChoice(
        weights=dict(zip(names, fit(table).round(3).tolist(), strict=True)),
        fitted_on=f"{len(decisions):,} positions from {len(files)} events",
    )
    output.write_text(fitted.model_dump_json(indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), pgn_files([Path(each) for each in sys.argv[3:]]))
