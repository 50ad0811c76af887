"""What an event for individuals knows of each game before its first move."""

from dataclasses import replace

import numpy as np

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import GameContext
from plyodds_common.ratings.event_beliefs import beliefs_after
from plyodds_common.ratings.model import RatingsModel
from plyodds_common.tournament.model import Tournament
from plyodds_common.tournament.stakes import game_stakes


def game_contexts(ratings: RatingsModel, tournament: Tournament) -> dict[str, GameContext]:
    """By game id, for the last round that is paired. Its own results do not move its odds."""
    rules, contexts = tournament.rules, dict[str, GameContext]()
    if rules.has_teams or not tournament.rounds or ratings.players is None:
        return contexts
    *earlier, sheet = tournament.rounds
    beliefs = beliefs_after(ratings, ratings.players, replace(tournament, rounds=tuple(earlier)))
    index = {team.name: number for number, team in enumerate(tournament.teams)}
    stakes = game_stakes(tournament)
    for match in sheet.matches:
        for board in match.boards:
            pair = np.array([[index[match.white]], [index[match.black]]])
            white, black = pair if board.white.team == match.white else pair[::-1]
            kind = rules.series_of(match, board, sheet.stage).kind(rules.speed)
            odds = Wdl(*beliefs.odds(white, black, kind)[0].tolist())
            contexts[board.game] = GameContext(kind=kind, odds=odds, stakes=stakes.get(board.game))
    return contexts
