"""The odds of any game between two individuals, and their form, given an event's results."""

from dataclasses import dataclass

import numpy as np

from plyodds_common.chess.time_control import GameKind
from plyodds_common.ratings.event_beliefs import beliefs_after, players_of
from plyodds_common.ratings.model import Floats, RatingsModel
from plyodds_common.tournament.model import Tournament
from plyodds_simulator.model.match_odds import Form


@dataclass(frozen=True)
class PairLogits:
    """For every pair [White, Black]: win, draw and loss go as exp(edge), exp(draw), exp(-edge).

    In a run, White's form less Black's is added to `edge`.
    """

    edge: Floats
    draw: Floats


def pair_logits(model: RatingsModel, tournament: Tournament, kind: GameKind) -> PairLogits:
    """With the draw rates that the completed rounds have shown."""
    if model.players is None:
        year = tournament.rules.year
        strengths = np.array([model.strength(each, year, kind) for each in players_of(tournament)])
        return PairLogits(*model.game_model(kind).logits(strengths[:, None], strengths[None, :]))
    everyone = np.arange(len(tournament.teams))
    beliefs = beliefs_after(model, model.players, tournament)
    return PairLogits(*beliefs.logits(everyone[:, None], everyone[None, :], kind))


def event_form(model: RatingsModel, tournament: Tournament) -> Form:
    if model.players is None:
        return Form(np.zeros(len(tournament.teams)), np.zeros(len(tournament.teams)), 0)
    form = beliefs_after(model, model.players, tournament).form
    return Form(form.mean, form.variance, 0)
