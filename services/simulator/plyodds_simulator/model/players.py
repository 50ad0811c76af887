"""The odds of any game between two individuals, before form."""

from dataclasses import dataclass

import numpy as np

from plyodds_common.chess.time_control import GameKind
from plyodds_common.ratings.model import Floats, RatingsModel
from plyodds_common.tournament.model import Player, Tournament


@dataclass(frozen=True)
class PairLogits:
    """For every pair [White, Black]: win, draw and loss go as exp(edge), exp(draw), exp(-edge).

    In a run, White's form less Black's is added to `edge`.
    """

    edge: Floats
    draw: Floats


def pair_logits(model: RatingsModel, tournament: Tournament, kind: GameKind) -> PairLogits:
    players = [team.squad[0] if team.squad else Player(name=team.name) for team in tournament.teams]
    strengths = np.array([model.strength(each, tournament.rules.year, kind) for each in players])
    return PairLogits(*model.game_model(kind).logits(strengths[:, None], strengths[None, :]))
