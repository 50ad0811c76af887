"""All that is known about an event at one moment, as the odds of what is still to be played."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.messages import Price, State
from plyodds_common.ratings.model import Floats, RatingsModel
from plyodds_common.tournament.checks import why_no_title_odds
from plyodds_common.tournament.model import POINTS, Board, Match, Result, RoundSheet, Tournament
from plyodds_simulator.formats.olympiad.state import team_index
from plyodds_simulator.formats.registry import current_round, format_of
from plyodds_simulator.model.match_odds import (
    Form,
    Ints,
    expected_line_ups,
    played_rounds,
    white_team_has_white,
)
from plyodds_simulator.model.meetings import Meetings, PairOdds, TeamMatches, Ties
from plyodds_simulator.model.pins import Pins, read_pins
from plyodds_simulator.model.players import event_form
from plyodds_simulator.model.tie_odds import tie_rules


@dataclass(frozen=True)
class RoundOdds:
    """The odds of every board and match in the current round. A tie's boards are its games."""

    boards: Floats  # [match, board, the white side's halves]
    halves: Ints  # [match, board] that its players share, fewer after a double forfeit
    scores: Floats  # [match, score]
    points: Floats  # [match, score, white or black]; in a knock-out, 1 for going through

    @property
    def totals(self) -> Ints:
        """[match]: the halves that its sides share."""
        likeliest = self.points[np.arange(len(self.points)), self.scores.argmax(axis=1)]
        totals: Ints = np.rint(2 * likeliest.sum(axis=1)).astype(np.int64)
        return totals

    @property
    def leads(self) -> Ints:
        """[match, score]: 1, 0 or -1 as its white side wins, draws or loses the match."""
        leads: Ints = np.sign(self.points[..., 0] - self.points[..., 1]).astype(np.int64)
        return leads


class OpenGame(NamedTuple):
    """An unfinished game. Its results are in the order 1-0, draw, 0-1."""

    game: str
    odds: Floats  # [result]
    scores: Floats  # [result, score]: the odds of its match, given each result


@dataclass(frozen=True)
class Scenario:
    """An event's results so far, with the strengths and pins from which to play the rest."""

    tournament: Tournament  # with the likeliest score for any result that is missing
    published: Tournament
    model: RatingsModel
    line_ups: Floats  # [team, board], expected
    form: Form  # after the finished rounds
    current: RoundSheet  # empty once the event is over, or while its pairings are unknown
    pairs: Ints  # [match, white or black] of the current round
    meetings: Meetings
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
        line_ups, current = expected_line_ups(model, tournament), current_round(tournament)
        rules, index = tournament.rules, team_index(tournament)
        meetings: Meetings
        if rules.has_teams:
            form = Form.before_play(model.teams, line_ups)
            for played in played_rounds(model, tournament, line_ups):
                form = form.after(played.pairs, played.odds, played.scores)
            meetings = TeamMatches(model, tournament, line_ups, form)
        else:
            form = event_form(model, tournament)
            ties = tie_rules(rules.plan[current.stage], rules.speed)
            meetings = Ties(ties, PairOdds(model, tournament), form)
        seats = [(index[match.white], index[match.black]) for match in current.matches]
        pairs = np.array(seats, np.int64).reshape(-1, 2)
        rated = meetings.rated(current.matches, pairs)
        pinned = read_pins(pins, tournament, current)
        return cls(
            tournament, published, model, line_ups, form, current, pairs, meetings, rated, pinned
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
        return number if number <= format_of(self.tournament).last_round(self.tournament) else None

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
        """The same pairings, with more results in. A tie may have gained games."""
        games = [[len(match.boards) for match in each.matches] for each in (sheet, self.current)]
        same = games[0] == games[1]
        rated = self.rated if same else self.meetings.rated(sheet.matches, self.pairs)
        return replace(self, current=sheet, rated=rated)

    def round_odds(self, prices: Mapping[str, Price]) -> RoundOdds:
        return self._odds_of(range(len(self.pairs)), prices)

    def match_odds(self, match: int, prices: Mapping[str, Price]) -> Floats:
        scores: Floats = self._odds_of([match], prices).scores[0]
        return scores

    def open_games(self, odds: RoundOdds, match: int) -> Iterator[OpenGame]:
        """Those of a match that have no result yet."""
        own = self.current.matches[match]
        for board in () if own.finished else own.boards:
            game = odds.boards[match, board.board - 1]
            if game.max() < 1:
                scores = self.scores_given(odds, match, [board], np.arange(3)[:, None])
                order = slice(None, None, -1 if white_team_has_white(own, board) else 1)
                yield OpenGame(board.game, game[order], scores[order])

    def scores_given(
        self, odds: RoundOdds, match: int, games: Sequence[Board], halves: Ints
    ) -> Floats:
        """A match's odds [way, score], if its white side takes `halves` [way, game] from games."""
        copies = [match] * len(halves)
        decided = odds.boards[copies]
        decided[:, [game.board - 1 for game in games]] = np.eye(3)[halves]
        matches = [self.current.matches[match]] * len(halves)
        return self.meetings.scores(matches, self.pairs[copies], decided, odds.halves[copies])[0]

    def _odds_of(self, indices: Sequence[int], prices: Mapping[str, Price]) -> RoundOdds:
        matches, chosen = [self.current.matches[index] for index in indices], list(indices)
        boards = self.rated[chosen]
        halves = np.full(boards.shape[:2], 2)
        for match, own_boards, own_halves in zip(matches, boards, halves, strict=True):
            self._fill_in_games(match, prices, own_boards, own_halves)
        scores, points = self.meetings.scores(matches, self.pairs[chosen], boards, halves)
        for match, own_scores, own_points in zip(matches, scores, points, strict=True):
            self._apply_pins(match, own_scores, own_points)
        return RoundOdds(boards, halves, scores, points)

    def _fill_in_games(
        self, match: Match, prices: Mapping[str, Price], odds: Floats, halves: Ints
    ) -> None:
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
                halves[board.board - 1] = 2 * sum(POINTS[result])
            elif price:
                for_white = np.array([price.black, price.draw, price.white])
                odds[board.board - 1] = for_white[::-1] if side else for_white

    def _apply_pins(self, match: Match, scores: Floats, points: Floats) -> None:
        number = self.tournament.completed + 1
        for name, own in ((match.white, points), (match.black, points[:, ::-1])):
            if (allowed := self.pins.scores.get((number, name))) is not None:
                scores *= [self.meetings.score_of(each) in allowed for each in own]
                if not scores.any():
                    pairing = f"{match.white} - {match.black}"
                    raise InputError(f"the pins leave {pairing} no possible result")
                scores /= scores.sum()


def _with_a_missing_score(
    tournament: Tournament, model: RatingsModel, prices: Mapping[str, Price]
) -> list[tuple[float, Tournament]]:
    """The first match that lacks a result, ended in each way that its boards allow."""
    done = tournament.completed
    sheet = tournament.rounds[done]
    index, match = next((i, m) for i, m in enumerate(sheet.matches) if not m.finished)
    odds = Scenario.of(tournament.after_round(done + 1), model).round_odds(prices)
    ways = []
    for way in np.flatnonzero(odds.scores[index]).tolist():
        score = dict(zip(("white_gp", "black_gp"), odds.points[index, way].tolist(), strict=True))
        matches = [m.model_copy(update=score) if m is match else m for m in sheet.matches]
        rounds = list(tournament.rounds)
        rounds[done] = sheet.model_copy(update={"matches": tuple(matches)})
        ways.append((float(odds.scores[index, way]), replace(tournament, rounds=tuple(rounds))))
    return ways
