"""What is known of the players before the game."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from plyodds_common.chess.time_control import GameKind
from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Play
from plyodds_common.ratings.draws import DrawTendencies, draw_tendency
from plyodds_common.ratings.model import GameModel, RatingsModel


@dataclass(frozen=True, slots=True)
class Matchup:
    """The two players, as they stand for one kind of game."""

    white: float  # strengths, with age allowed for
    black: float
    edge: float  # the logits of `odds`
    draw: float
    draw_tendency: float
    odds: Wdl  # before the first move

    @classmethod
    def of(
        cls, play: Play, ratings: RatingsModel, tendencies: DrawTendencies, kind: GameKind
    ) -> Self:
        white, black = ratings.strengths(play, kind)
        tendency = sum(draw_tendency(tendencies, p, play.year) for p in (play.white, play.black))
        if play.context and play.context.kind == kind:
            # The event's odds have the tendency in them, and the model reads that as an input too.
            win, drawn, loss = map(math.log, odds := play.context.odds)
            edge, draw = (win - loss) / 2, drawn - (win + loss) / 2 - tendency
        else:
            edge, draw = map(float, ratings.game_model(kind).logits(white, black))
            odds = ratings.before_play(play, kind)
        return cls(white, black, edge, draw, tendency, odds)

    def evened(self, games: GameModel) -> Self:
        """As if both players had the mean of their strengths. Their form and stakes are kept."""
        pair, mean = (self.white, self.black), (self.white + self.black) / 2
        edge, draw = np.subtract(games.logits(mean, mean), games.logits(*pair)).tolist()
        weights = games.wdl(mean, mean) / games.wdl(*pair) * self.odds
        odds = Wdl(*(weights / weights.sum()).tolist())
        return replace(
            self, white=mean, black=mean, edge=self.edge + edge, draw=self.draw + draw, odds=odds
        )


EVEN_MATCHUP = Matchup(0, 0, 0, 0, 0, Wdl(1 / 3, 1 / 3, 1 / 3))
