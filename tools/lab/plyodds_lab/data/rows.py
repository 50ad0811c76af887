"""Games as rows of the light model's inputs, for training."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import chess
import numpy as np

from plyodds_common.chess.board import certain_result
from plyodds_common.chess.clocks import Clocks
from plyodds_common.ratings.draws import DrawTendencies
from plyodds_common.ratings.model import RatingsModel
from plyodds_lab.data.shards import LabGame, Shard
from plyodds_lab.data.table import Table
from plyodds_pricer.features.ply import describe_board, describe_ply
from plyodds_pricer.game.matchup import Matchup
from plyodds_pricer.game.position import Placement


@dataclass(frozen=True)
class Rows(Table):
    """A row for each moment that has a probe or a %eval."""

    features: Any  # [row, feature], with no deep score: its scale is yet to be fitted
    evals: Any  # for White, on the scale of the file; NaN where there is none
    year: Any  # 0 if unknown


@dataclass(frozen=True)
class Describer:
    """The job that makes `Rows`."""

    ratings: RatingsModel
    tendencies: DrawTendencies

    def __call__(self, shard: Shard) -> Iterator[Rows]:
        return (self._rows(game) for game in shard.read())

    def _rows(self, game: LabGame) -> Rows:
        play, probes, board = game.play, game.probes, chess.Board()
        placements, clocks = [Placement.of(board)], [Clocks.of(play)]
        for move, clock in zip(play.moves, play.clocks, strict=True):
            clocks.append(clocks[-1].after(board.turn, clock))
            board.push(chess.Move.from_uci(move))
            placements.append(Placement.of(board))
        decided = {len(play.moves)} if certain_result(board) else set()
        moments = list(game.moments(sorted({*probes, *game.evals} - decided), clocks))
        matchup = cache(partial(Matchup.of, play, self.ratings, self.tendencies))
        described = [
            describe_ply(
                *(ply, placements[ply], matchup(clocks[ply].kind), clocks[ply]),
                probes=(probes.get(ply - 1), probes.get(ply)),
                move=play.moves[ply - 1] if ply else None,
                thinking=thinking,
            )
            for ply, thinking in moments
        ]
        boards = np.array([placements[ply] for ply, _ in moments], "u8")
        return Rows(
            **game.columns(moments, clocks),
            features=np.hstack([described, describe_board(Placement(*boards.T))]).astype("f2"),
            evals=np.array([game.evals.get(ply, np.nan) for ply, _ in moments], "f4"),
            year=np.full(len(moments), play.year or 0, "i2"),
        )
