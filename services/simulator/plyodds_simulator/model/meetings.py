"""How the games of the current round add up to its matches' scores, for teams or individuals."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np

from plyodds_common.chess.time_control import GameKind
from plyodds_common.ratings.model import Floats, RatingsModel
from plyodds_common.tournament.model import Match, Tournament
from plyodds_simulator.model.match_odds import (
    SCORES,
    Form,
    Ints,
    add_boards,
    rated_boards,
    white_team_has_white,
)
from plyodds_simulator.model.players import pair_logits
from plyodds_simulator.model.tie_odds import GameOdds, KnownGame, TieRules


class Meetings(Protocol):
    """The matches or ties of one round. Odds are of the white side's halves in each game."""

    def rated(self, matches: Sequence[Match], pairs: Ints) -> Floats:
        """The odds [match, board, halves] before the first move."""

    def scores(
        self, matches: Sequence[Match], pairs: Ints, boards: Floats, halves: Ints
    ) -> tuple[Floats, Floats]:
        """The odds [match, score], and the points [match, score, side] that each score gives.

        `halves` [match, board] are those that a game's players share. An official score wins
        over the boards.
        """

    def score_of(self, points: Floats) -> int:
        """The score that stands for the two sides' points."""


class TeamMatches:
    """Matches on several boards at once, whose score is the white team's halves."""

    def __init__(self, model: RatingsModel, tournament: Tournament, line_ups: Floats, form: Form):
        self._model, self._rules = model, tournament.rules
        self._line_ups, self._form = line_ups, form

    def rated(self, matches: Sequence[Match], pairs: Ints) -> Floats:
        boards = [
            rated_boards(self._model, match, self._line_ups[pair], self._rules.year)
            for match, pair in zip(matches, pairs, strict=True)
        ]
        return np.reshape(boards, (-1, self._rules.boards, 3))

    def scores(
        self, matches: Sequence[Match], pairs: Ints, boards: Floats, halves: Ints
    ) -> tuple[Floats, Floats]:
        scores, totals = self._form.score_odds(pairs, add_boards(boards)), halves.sum(axis=1) / 2
        for index, match in enumerate(matches):
            if match.white_gp is not None:
                scores[index] = np.eye(SCORES)[int(2 * match.white_gp)]
                totals[index] = match.white_gp + (match.black_gp or 0)
        white = np.broadcast_to(np.arange(SCORES) / 2, scores.shape)
        return scores, np.stack([white, totals[:, None] - white], axis=-1)

    def score_of(self, points: Floats) -> int:
        return round(2 * float(points[0]))


class PairOdds:
    """The odds of any game between two of an event's players, at any speed."""

    def __init__(self, model: RatingsModel, tournament: Tournament) -> None:
        @cache
        def weights(kind: GameKind) -> Floats:
            logits = pair_logits(model, tournament, kind)
            return np.stack([np.exp(logits.edge), np.exp(logits.draw)], axis=-1)

        self._weights = weights

    def tables(self, kinds: Sequence[GameKind]) -> Floats:
        """[kind, White, Black]: exp(edge) and exp(draw)."""
        return np.array([self._weights(kind) for kind in kinds])

    def between(self, first: Any, second: Any, advantage: Any = 1.0) -> GameOdds:
        """For arrays of players. `advantage` is exp(the first's lead in form)."""

        @cache
        def odds(kind: GameKind, first_has_white: bool) -> tuple[Floats, Floats, Floats]:
            white, black = (first, second) if first_has_white else (second, first)
            edge, draw = np.moveaxis(self._weights(kind)[white, black], -1, 0)
            win = advantage * edge if first_has_white else advantage / edge
            loss = 1 / win
            share = 1 / (win + draw + loss)
            return loss * share, draw * share, win * share

        return odds


class Ties:
    """Ties between individuals, whose boards are their games in order."""

    def __init__(self, rules: TieRules, pair_odds: PairOdds, form: Form) -> None:
        self._rules, self.pair_odds, self._form = rules, pair_odds, form

    def rated(self, matches: Sequence[Match], pairs: Ints) -> Floats:
        colours = [self._colours(match) for match in matches]
        kinds = self._rules.kinds(max([1, *map(len, colours)]))
        leads, weights = self._form.leads(pairs)
        games = self.pair_odds.between(pairs[:, :1], pairs[:, 1:], np.exp(leads))
        odds = np.tile([0.0, 1, 0], (len(matches), len(kinds), 1))
        for index, own in enumerate(colours):
            for board, (kind, has_white) in enumerate(zip(kinds, own, strict=False)):
                odds[index, board] = [each[index] @ weights for each in games(kind, has_white)]
        return odds

    def scores(
        self, matches: Sequence[Match], pairs: Ints, boards: Floats, halves: Ints
    ) -> tuple[Floats, Floats]:
        rules, (leads, weights) = self._rules, self._form.leads(pairs)
        points = np.tile(rules.points, (len(matches), 1, 1))
        scores = np.zeros(points.shape[:2])
        for index, match in enumerate(matches):
            if match.white_gp is not None:
                endings = rules.result((match.white_gp, match.black_gp or 0))
            else:
                first, second = pairs[index]
                games = self.pair_odds.between(first, second, np.exp(leads[index]))
                known = self._known_games(match, games, weights, boards[index], halves[index])
                by_node = rules.endings(games, list(known))
                endings = {end: odds @ weights for end, odds in by_node.items() if odds.any()}
            for end, odds in endings.items():
                score = rules.nearest(end)
                scores[index, score] += odds
                points[index, score] = end
        return scores / scores.sum(axis=1, keepdims=True), points

    def score_of(self, points: Floats) -> int:
        return self._rules.nearest((points[0], points[1]))

    def form_by_score(self, pairs: Ints) -> tuple[Floats, Floats]:
        """The mean and variance [match, white or black, score] that each score would leave."""
        leads, weights = self._form.leads(pairs)
        games = self.pair_odds.between(pairs[:, :1], pairs[:, 1:], np.exp(leads))
        joint = np.stack(self._rules.odds(games), axis=-1) * weights[:, None]
        return self._form.given_each(pairs, joint)

    def _known_games(
        self, match: Match, games: GameOdds, belief: Floats, boards: Floats, halves: Ints
    ) -> Iterator[KnownGame]:
        """A board's odds allow for form already. So they stay, and are shared among its nodes."""
        kinds, colours = self._rules.kinds(len(boards)), self._colours(match)
        for kind, has_white, odds, shared in zip(kinds, colours, boards, halves, strict=False):
            by_node = np.array(games(kind, has_white))
            by_node *= (odds / (by_node @ belief))[:, None]
            belief = belief * by_node.sum(axis=0)
            yield KnownGame(has_white, list(by_node), shared)

    def _colours(self, match: Match) -> list[bool]:
        """Whether its white side has White in each known game."""
        listed = [white_team_has_white(match, board) for board in match.boards]
        return listed or ([] if self._rules.knock_out else [True])
