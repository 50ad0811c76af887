"""All that is known about an event at one moment, as the odds of what is still to be played."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.messages import Price, State
from plyodds_common.ratings.model import Floats, RatingsModel
from plyodds_common.tournament.checks import why_no_title_odds
from plyodds_common.tournament.model import POINTS, Result, RoundSheet, Tournament
from plyodds_simulator.formats.olympiad.state import team_index
from plyodds_simulator.formats.registry import current_round
from plyodds_simulator.model.match_odds import (
    SCORES,
    Form,
    Ints,
    add_boards,
    expected_line_ups,
    played_rounds,
    rated_boards,
    white_team_has_white,
)
from plyodds_simulator.model.pins import Pins, read_pins


@dataclass(frozen=True)
class RoundOdds:
    """The odds of every board and match in the current round."""

    boards: Floats  # [match, board, the white team's halves]
    scores: Floats  # [match, score]
    totals: Ints  # [match]: the halves that its teams share, fewer after a double forfeit


@dataclass(frozen=True)
class Scenario:
    """An event's results so far, with the strengths and pins from which to play the rest."""

    tournament: Tournament  # with the likeliest score for any result that is missing
    published: Tournament
    model: RatingsModel
    line_ups: Floats  # [team, board], expected
    form: Form  # after the finished rounds
    current: RoundSheet  # empty once the event is over
    pairs: Ints  # [match, white or black] of the current round
    rated: Floats  # its board odds from ratings alone
    pins: Pins

    @classmethod
    def of(cls, tournament: Tournament, model: RatingsModel, pins: Sequence[str] = ()) -> Self:
        if reason := why_no_title_odds(tournament):
            raise InputError(f"no title odds: {reason}")
        model = model.for_kind(tournament.rules.speed)
        published = tournament
        while tournament.missing:
            _, tournament = max(_with_a_missing_score(tournament, model, {}), key=lambda w: w[0])
        line_ups = expected_line_ups(model, tournament)
        form = Form.before_play(model.teams, line_ups)
        for played in played_rounds(model, tournament, line_ups):
            form = form.after(played.pairs, played.odds, played.scores)
        current, index = current_round(tournament), team_index(tournament)
        pairs = np.array([(index[m.white], index[m.black]) for m in current.matches], np.int64)
        boards = [
            rated_boards(model, match, line_ups[pair], tournament.rules.year)
            for match, pair in zip(current.matches, pairs, strict=True)
        ]
        rated = np.reshape(boards, (-1, tournament.rules.boards, 3))
        pinned = read_pins(pins, tournament, current)
        return cls(
            tournament,
            published,
            model,
            line_ups,
            form,
            current,
            pairs.reshape(-1, 2),
            rated,
            pinned,
        )

    @property
    def names(self) -> list[str]:
        return [team.name for team in self.tournament.teams]

    @property
    def state(self) -> State:
        done = self.tournament.completed
        if done < len(self.tournament.rounds):
            return State(done + 1, live=True)
        return State(done)

    @property
    def opponents_round(self) -> int | None:
        """The round whose opponents are in doubt: the one after the current."""
        number = self.tournament.completed + 2
        return number if number <= self.tournament.rules.rounds else None

    def pasts(self, prices: Mapping[str, Price]) -> list[tuple[float, Self]]:
        """Each way in which the missing results could have gone, with its probability."""
        if not self.published.missing:
            return [(1, self)]
        ways = [(1.0, self.published)]
        while ways[0][1].missing:
            ways = [
                (so_far * p, filled)
                for so_far, tournament in ways
                for p, filled in _with_a_missing_score(tournament, self.model, prices)
            ]
        return [(p, replace(self.of(each, self.model), pins=self.pins)) for p, each in ways]

    def with_results(self, sheet: RoundSheet) -> Self:
        """The same pairings and line-ups, with more results in."""
        return replace(self, current=sheet)

    def round_odds(self, prices: Mapping[str, Price]) -> RoundOdds:
        matches = range(len(self.pairs))
        known = [self._board_odds(match, prices) for match in matches]
        boards = np.reshape([odds for odds, _ in known], self.rated.shape)
        totals = np.array([total for _, total in known], np.int64)
        scores = self.form.score_odds(self.pairs, add_boards(boards))
        for match in matches:
            scores[match] = self._settled(match, scores[match], totals[match])
        return RoundOdds(boards, scores, totals)

    def match_odds(self, match: int, prices: Mapping[str, Price]) -> Floats:
        boards, total = self._board_odds(match, prices)
        scores = self.form.score_odds(self.pairs[match : match + 1], add_boards(boards[None]))
        return self._settled(match, scores[0], total)

    def _board_odds(self, index: int, prices: Mapping[str, Price]) -> tuple[Floats, int]:
        match, odds = self.current.matches[index], self.rated[index].copy()
        total = 2 * len(odds)
        for board in match.boards:
            price = prices.get(board.game)
            result: Result = board.result
            if result == "*":
                result = price.result if price else "*"
            if result == "*":
                result = self.pins.games.get(board.game, "*")
            side = 0 if white_team_has_white(match, board) else 1
            if result != "*":
                odds[board.board - 1] = np.eye(3)[int(2 * POINTS[result][side])]
                total -= int(2 - 2 * sum(POINTS[result]))
            elif price:
                for_white = np.array([price.black, price.draw, price.white])
                odds[board.board - 1] = for_white[::-1] if side else for_white
        if match.white_gp is not None:
            total = int(2 * (match.white_gp + (match.black_gp or 0)))
        return odds, total

    def _settled(self, index: int, scores: Floats, total: int) -> Floats:
        """An official score wins over the boards, and pins rule scores out."""
        match, number = self.current.matches[index], self.tournament.completed + 1
        if match.white_gp is not None:
            scores = np.eye(SCORES)[int(2 * match.white_gp)]
        white = self.pins.scores.get((number, match.white))
        black = self.pins.scores.get((number, match.black))
        if white is None and black is None:
            return scores
        allowed = [
            (white is None or score in white) and (black is None or total - score in black)
            for score in range(SCORES)
        ]
        kept: Floats = scores * allowed
        if not kept.any():
            raise InputError(f"the pins leave {match.white} - {match.black} no possible result")
        return kept / float(kept.sum())


def _with_a_missing_score(
    tournament: Tournament, model: RatingsModel, prices: Mapping[str, Price]
) -> list[tuple[float, Tournament]]:
    """The first match that lacks a result, ended in each way that its boards allow."""
    done = tournament.completed
    sheet = tournament.rounds[done]
    index, match = next((i, m) for i, m in enumerate(sheet.matches) if not m.finished)
    odds = Scenario.of(tournament.after_round(done + 1), model).round_odds(prices)
    ways = []
    for halves in np.flatnonzero(odds.scores[index]).tolist():
        score = {"white_gp": halves / 2, "black_gp": int(odds.totals[index] - halves) / 2}
        matches = [m.model_copy(update=score) if m is match else m for m in sheet.matches]
        rounds = list(tournament.rounds)
        rounds[done] = sheet.model_copy(update={"matches": tuple(matches)})
        ways.append((float(odds.scores[index, halves]), replace(tournament, rounds=tuple(rounds))))
    return ways
