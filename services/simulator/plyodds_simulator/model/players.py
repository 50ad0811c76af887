"""The odds of any game between two individuals, and their form, given an event's results."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plyodds_common.chess.time_control import GameKind
from plyodds_common.ratings.model import Floats, PlayerModel, RatingsModel
from plyodds_common.tournament.model import POINTS, Player, Tournament
from plyodds_simulator.model.form import Beliefs, Entrants, Games
from plyodds_simulator.model.match_odds import Form

_OUTCOMES = {POINTS["1-0"]: 0, POINTS["1/2-1/2"]: 1, POINTS["0-1"]: 2}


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
        strengths = np.array([model.strength(each, year, kind) for each in _players(tournament)])
        return PairLogits(*model.game_model(kind).logits(strengths[:, None], strengths[None, :]))
    everyone = np.arange(len(tournament.teams))
    beliefs = _beliefs(model, model.players, tournament)
    return PairLogits(*beliefs.logits(everyone[:, None], everyone[None, :], kind))


def event_form(model: RatingsModel, tournament: Tournament) -> Form:
    """After every game of the completed rounds, whatever its stage and speed."""
    if model.players is None:
        return Form(np.zeros(len(tournament.teams)), np.zeros(len(tournament.teams)), 0)
    form = _beliefs(model, model.players, tournament).form
    return Form(form.mean, form.variance, 0)


def _players(tournament: Tournament) -> list[Player]:
    return [team.squad[0] if team.squad else Player(name=team.name) for team in tournament.teams]


def _beliefs(ratings: RatingsModel, model: PlayerModel, tournament: Tournament) -> Beliefs:
    rules = tournament.rules
    entrants = Entrants.of(model, _players(tournament), rules.year, rules.speed != "classical")
    beliefs = Beliefs(ratings, model, entrants)
    beliefs.learn(Games.of(_played(tournament)))
    return beliefs


def _played(tournament: Tournament) -> Iterator[tuple[int, int, GameKind, int]]:
    """Forfeits and irregular results say nothing of form."""
    index = {team.name: number for number, team in enumerate(tournament.teams)}
    speed, plan = tournament.rules.speed, tournament.rules.plan
    for sheet in tournament.rounds[: tournament.completed]:
        tie = plan[sheet.stage].tie
        for match in (each for each in sheet.matches if not each.forfeit):
            pair = index[match.white], index[match.black]
            if len(tie) == tie[0].games == 1 and not tie[0].until_decided:
                # Its score is official, and a crosstable has no boards.
                win, draw, loss = tie[0].points
                scores = {(win, loss): 0, (draw, draw): 1, (loss, win): 2}
                outcome = scores.get((match.white_gp or 0, match.black_gp or 0))
                if outcome is not None:
                    yield *pair, tie[0].kind(speed), outcome
                continue
            for board, state in zip(match.boards, match.tie_states(tie), strict=False):
                outcome = _OUTCOMES.get(POINTS.get(board.result, (0, 0)))
                if state.series is not None and outcome is not None:
                    white, black = pair if board.white.team == match.white else pair[::-1]
                    yield white, black, tie[state.series].kind(speed), outcome
