"""The odds of a match's score, from its boards and from the two teams' form.

A score is the white team's game points in halves. Form is how much better a team is than its
ratings say. It is uncertain, and learned from results; a lead of θ in it multiplies the odds of
score s by exp(θ·s), which is just what a lead in rating does to each board.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from plyodds_common.ratings.model import REFERENCE_RATING, Floats, RatingsModel, TeamModel
from plyodds_common.tournament.model import Board, Match, Team, Tournament

Ints = NDArray[np.integer[Any]]

SCORES = 9  # 0 to 4 game points, in halves
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_NODE_WEIGHTS /= _NODE_WEIGHTS.sum()


def add_boards(boards: Floats) -> Floats:
    """From [..., board, the white team's 0, 1 or 2 halves] to [..., score]."""
    total = np.zeros((*boards.shape[:-2], SCORES))
    total[..., 0] = 1
    for board in np.moveaxis(boards, -2, 0):
        before, total = total, total * board[..., :1]
        total[..., 1:] += before[..., :-1] * board[..., 1:2]
        total[..., 2:] += before[..., :-2] * board[..., 2:]
    return total


def board_odds(model: RatingsModel, white_team: Floats, black_team: Floats) -> Floats:
    """From two line-ups' strengths [..., board] to [..., board, the white team's halves]."""
    has_white = np.arange(white_team.shape[-1]) % 2 == 0
    wdl = model.games.wdl(
        np.where(has_white, white_team, black_team), np.where(has_white, black_team, white_team)
    )
    return np.where(has_white[:, None], wdl[..., ::-1], wdl)


def expected_line_up(model: RatingsModel, team: Team, boards: int, year: int | None) -> Floats:
    """The mean strength on each board, allowing for who is rested. Squad order is kept."""
    squad = [model.strength(player, year) for player in team.squad]
    squad += [model.teams.unrated] * (boards - len(squad))
    strongest = np.argsort(np.negative(squad), kind="stable")[: boards + 1]
    if boards == 1 or len(squad) == boards:
        return np.array(squad[:boards])
    line_ups = [np.take(squad, np.sort(strongest[strongest != rested])) for rested in strongest]
    mean: Floats = np.average(line_ups, axis=0, weights=model.teams.resting)
    return mean


def expected_line_ups(model: RatingsModel, tournament: Tournament) -> Floats:
    rules = tournament.rules
    return np.array(
        [expected_line_up(model, t, rules.boards, rules.year) for t in tournament.teams]
    )


def rated_boards(model: RatingsModel, match: Match, expected: Floats, year: int | None) -> Floats:
    """A match's board odds from ratings, with its published line-ups where it has them.

    `expected` is the two teams' expected line-ups, the white team's first.
    """
    seats = expected.copy()
    for board in match.boards:
        for player in (board.white, board.black):
            if player.name != "?" or player.rating_for(model.kind):
                seats[int(player.team != match.white), board.board - 1] = model.strength(
                    player, year
                )
    odds = board_odds(model, seats[0], seats[1])
    for board in match.boards:
        if white_team_has_white(match, board) != (board.board % 2 == 1):
            own, other = seats[:, board.board - 1]
            odds[board.board - 1] = (
                model.games.wdl(other, own)
                if board.board % 2
                else model.games.wdl(own, other)[::-1]
            )
    return odds


def white_team_has_white(match: Match, board: Board) -> bool:
    return board.white.team == match.white


def tilted(odds: Floats, lead: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Quadrature over an uncertain lead: the joint odds [match, node, score], and the nodes."""
    leads = lead[:, None] + np.sqrt(variance)[:, None] * _NODES
    joint = odds[:, None, :] * np.exp(leads[..., None] * np.arange(SCORES))
    return joint * (_NODE_WEIGHTS[:, None] / joint.sum(axis=-1, keepdims=True)), leads


def blurred(odds: Floats, variance: float) -> Floats:
    """The odds [match, score] when every match has an unknown lead of this variance."""
    factors = np.exp(np.sqrt(variance) * np.outer(_NODES, np.arange(SCORES)))
    mixed: Floats = odds * ((_NODE_WEIGHTS / (odds @ factors.T)) @ factors)
    return mixed


@dataclass(frozen=True)
class Form:
    """A normal belief about each team's form."""

    mean: Floats
    variance: Floats
    match_variance: float

    @classmethod
    def before_play(cls, model: TeamModel, line_ups: Floats) -> Self:
        if line_ups.shape[1] == 1:  # fitted on teams, so not applied to individuals
            return cls(np.zeros(len(line_ups)), np.zeros(len(line_ups)), 0)
        level = (line_ups.mean(axis=1) - REFERENCE_RATING) / 400
        sd = model.form_sd * np.exp(model.form_sd_by_level * level)
        return cls(model.form_by_level * level, sd**2, model.match_sd**2)

    def score_odds(self, pairs: Ints, odds: Floats) -> Floats:
        """The odds [match, score] once form is allowed for."""
        with_form: Floats = tilted(odds, *self._lead(pairs))[0].sum(axis=1)
        return with_form

    def given_each_score(self, pairs: Ints, odds: Floats) -> tuple[Floats, Floats]:
        """The mean and variance [match, white or black, score] that each result would leave."""
        return self.given_each(pairs, tilted(odds, *self._lead(pairs))[0])

    def leads(self, pairs: Ints) -> tuple[Floats, Floats]:
        """A quadrature over white's lead in form: the nodes [match, node], and their weights."""
        lead, variance = self._lead(pairs)
        return lead[:, None] + np.sqrt(variance)[:, None] * _NODES, _NODE_WEIGHTS

    def given_each(self, pairs: Ints, joint: Floats) -> tuple[Floats, Floats]:
        """As `given_each_score`, from the joint odds [match, node of `leads`, score]."""
        (lead, variance), (leads, _) = self._lead(pairs), self.leads(pairs)
        belief = joint / np.maximum(joint.sum(axis=1, keepdims=True), 1e-300)
        surprise = np.einsum("mns,mn->ms", belief, leads - lead[:, None])
        spread = np.einsum("mns,mn->ms", belief, (leads - lead[:, None]) ** 2) - surprise**2
        share = (self.variance[pairs] / np.maximum(variance, 1e-12)[:, None])[..., None]
        sign = np.array([1, -1])[:, None]
        learned = (variance[:, None] - spread)[:, None]
        return (
            self.mean[pairs][..., None] + sign * share * surprise[:, None],
            np.maximum(self.variance[pairs][..., None] - share**2 * learned, 0),
        )

    def after(self, pairs: Ints, odds: Floats, scores: Ints) -> Self:
        means, variances = self.given_each_score(pairs, odds)
        mean, variance, matches = self.mean.copy(), self.variance.copy(), np.arange(len(pairs))
        mean[pairs], variance[pairs] = means[matches, :, scores], variances[matches, :, scores]
        return type(self)(mean, variance, self.match_variance)

    def _lead(self, pairs: Ints) -> tuple[Floats, Floats]:
        lead = self.mean[pairs[:, 0]] - self.mean[pairs[:, 1]]
        return lead, self.variance[pairs].sum(axis=1) + self.match_variance


@dataclass(frozen=True)
class PlayedRound:
    """The matches of a round that say something about form: those played on every board."""

    pairs: Ints
    odds: Floats  # from ratings and the published line-ups
    scores: Ints


def played_rounds(
    model: RatingsModel, tournament: Tournament, line_ups: Floats
) -> list[PlayedRound]:
    rules = tournament.rules
    index = {team.name: number for number, team in enumerate(tournament.teams)}
    rounds = []
    for sheet in tournament.rounds[: tournament.completed]:
        matches = [
            match
            for match in sheet.matches
            if not match.forfeit and (match.white_gp or 0) + (match.black_gp or 0) == rules.boards
        ]
        pairs = np.array([(index[m.white], index[m.black]) for m in matches], int).reshape(-1, 2)
        boards = [
            rated_boards(model, match, line_ups[pair], rules.year)
            for match, pair in zip(matches, pairs, strict=True)
        ]
        odds = add_boards(np.reshape(boards, (-1, rules.boards, 3)))
        scores = np.array([2 * (match.white_gp or 0) for match in matches], int)
        rounds.append(PlayedRound(pairs, odds, scores))
    return rounds
