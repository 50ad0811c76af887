"""What each kind of bet pays in a batch of runs."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from plyodds_common.chess.names import fold
from plyodds_common.contracts import Bet
from plyodds_common.errors import InputError
from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import POINTS, Board, Match
from plyodds_simulator.formats.outputs import Outputs
from plyodds_simulator.formats.registry import format_of
from plyodds_simulator.model.match_odds import Ints, white_team_has_white
from plyodds_simulator.model.scenario import RoundOdds, Scenario

_GAME_DICE = 1000  # in place of a round number, among the keys of random numbers


class _Places(NamedTuple):
    above: Ints  # [team, run]: how many finish ahead of it
    level: Ints  # and how many share its place, itself among them


class Batch:
    """Finished runs, read in each way that a bet may ask for."""

    def __init__(self, out: Outputs, names: Sequence[str], seed: int, first_run: int) -> None:
        self.out, self._names, self._key = out, names, [seed, first_run, _GAME_DICE]
        self._places: dict[tuple[bool, str], _Places] = {}

    def places(self, bet: Bet) -> _Places:
        parted = bet.shared if bet.shared in ("lots", "alphabetical") else ""
        if (bet.on_points, parted) not in self._places:
            self._places[bet.on_points, parted] = self._rank(bet.on_points, parted)
        return self._places[bet.on_points, parted]

    def chances(self, match: int) -> Floats:
        """A random number for each run, which is the same for every bet on one match."""
        return np.random.default_rng([*self._key, match]).random(len(self.out.weight))

    def _rank(self, on_points: bool, parted: str) -> _Places:
        out, runs = self.out, np.arange(len(self.out.weight))[:, None]
        behind = (out.points.max() - out.points if on_points else out.place).astype(np.intp)
        if not parted:
            width = behind.max() + 1
            counts = np.bincount((runs * width + behind).ravel(), minlength=len(runs) * width)
            counts = counts.reshape(-1, width)
            level = counts[runs, behind]
            return _Places((counts.cumsum(axis=1)[runs, behind] - level).T, level.T)
        by_name = np.argsort([fold(name) for name in self._names]).argsort()
        order = out.order if parted == "lots" else (behind * len(by_name) + by_name).argsort()
        above = np.empty(order.shape[::-1], np.int16)
        above[order, runs] = np.arange(len(by_name))
        return _Places(above, np.ones_like(above))


Rule = Callable[[Batch], Any]  # what a share pays in each run, or in all of them


def payout_rules(
    scenario: Scenario, odds: RoundOdds, bets: Sequence[Bet]
) -> tuple[dict[Bet, Rule], dict[Bet, str]]:
    """The rule of each bet that this event can settle, and why it cannot settle the others."""
    maker, rules, refused = _RuleMaker(scenario, odds, bets), {}, {}
    for bet in bets:
        try:
            rules[bet] = maker.rule(bet)
        except InputError as error:
            refused[bet] = str(error)
    return rules, refused


class _RuleMaker:
    def __init__(self, scenario: Scenario, odds: RoundOdds, bets: Sequence[Bet]) -> None:
        self._scenario, self._odds = scenario, odds
        self._index = {name: at for at, name in enumerate(scenario.names)}
        self._step = format_of(scenario.tournament).points_step
        self._games = {bet.game for bet in bets}
        self._results_given_score = cache(self._tabulate_results)

    def rule(self, bet: Bet) -> Rule:
        for name in set(bet.names) - self._index.keys():
            raise InputError(f"no team or player is named {name!r}")
        teams, plan = [self._index[n] for n in bet.names], self._scenario.tournament.rules.plan
        number, field = bet.number or 0, len(self._index)
        if bet.kind in ("top", "place", "reach") and number > field:
            raise InputError(f"there are only {field} places")
        match bet.kind:
            case "win":
                return partial(_among, bet, teams, range(1))
            case "top":
                return partial(_among, bet, teams, range(int(number)))
            case "place":
                return partial(_among, bet, teams, range(int(number) - 1, int(number)))
            case "last":
                return partial(_among, bet, teams, range(field - 1, field))
            case "ahead":
                return partial(_ahead, bet, teams[0], teams[1])
            case "points":
                return lambda batch: batch.out.points[:, teams[0]] * self._step >= number
            case "playoff":
                return lambda batch: batch.out.playoff
            case "reach":
                if not any(s.kind == "knock-out" and s.entrants != "level" for s in plan):
                    raise InputError("this event has no knock-out")
                return lambda b: np.isin(b.out.reached[:, teams[0]], range(1, int(number) + 1))
            case "score":
                if field != 2:
                    raise InputError("only a match between two players has one score")
                sides = [1, 0] if teams == [1] else [0, 1]
                return lambda b: (b.out.points[:, sides] * self._step == bet.score).all(axis=1)
            case "match":
                return self._on_match(bet)
            case "game":
                return self._on_game(bet)

    def _on_match(self, bet: Bet) -> Rule:
        met = [
            (at, match)
            for number, at, match in matches_so_far(self._scenario)
            if {match.white, match.black} == set(bet.names) and bet.number in (None, number)
        ]
        if not met:
            when = f"in round {bet.number:g}" if bet.number else "so far"
            raise InputError(f"they are not paired {when}")
        at, match = met[-1]
        wanted = 0 if bet.drawn else 1 if match.white == bet.names[0] else -1
        if at is not None:
            pays = self._odds.leads[at] == wanted
            return lambda batch: pays[batch.out.scores[:, at]]
        if match.white_gp is None:
            raise InputError("its result is missing")
        paid = np.sign(match.white_gp - (match.black_gp or 0)) == wanted
        return lambda _: paid

    def _on_game(self, bet: Bet) -> Rule:
        for _, at, match in matches_so_far(self._scenario):
            for board in (each for each in match.boards if each.game == bet.game):
                if board.result != "*":
                    return partial(lambda paid, _: paid, board.result == bet.result)
                if at is not None:
                    return partial(self._game_pays, bet, at, board)
        raise InputError("no such game has a result or is in the current round")

    def _game_pays(self, bet: Bet, at: int, board: Board, batch: Batch) -> Any:
        """Runs draw a match's score, so its games are drawn here, to fit that."""
        games, halves, thresholds = self._results_given_score(at)
        drawn = (batch.chances(at)[:, None] >= thresholds[batch.out.scores[:, at]]).sum(axis=1)
        side = not white_team_has_white(self._scenario.current.matches[at], board)
        return halves[drawn, games.index(board)] == 2 * POINTS[bet.result or "0-0"][side]

    def _tabulate_results(self, at: int) -> tuple[list[Board], Ints, Floats]:
        """A match's games that are bet on, their results [way, game], and odds [score, way]."""
        boards = self._scenario.current.matches[at].boards
        games = [each for each in boards if each.game in self._games and each.result == "*"]
        halves = np.array(list(product(range(3), repeat=len(games))))
        places, odds = [each.board - 1 for each in games], self._odds.boards[at]
        given = self._scenario.scores_given(self._odds, at, games, halves)
        joint = odds[places, halves].prod(axis=1) * given.T
        cumulative = joint.cumsum(axis=1) / np.maximum(joint.sum(axis=1, keepdims=True), 1e-300)
        return games, halves, cumulative[:, :-1]


def matches_so_far(scenario: Scenario) -> list[tuple[int, int | None, Match]]:
    """Each match with its round and, if that is the current one, its place in it."""
    done = scenario.tournament.completed
    past = enumerate(scenario.published.rounds[:done], start=1)
    return [
        *((number, None, match) for number, sheet in past for match in sheet.matches),
        *((done + 1, at, match) for at, match in enumerate(scenario.current.matches)),
    ]


def _among(bet: Bet, teams: list[int], places: range, batch: Batch) -> Any:
    above, level = (each[teams] for each in batch.places(bet))
    within = np.maximum(np.minimum(above + level, places.stop) - np.maximum(above, places.start), 0)
    if bet.shared == "all":
        return (above == places.start if bet.kind == "place" else within > 0).any(axis=0)
    return (within == level if bet.shared == "none" else within / level).sum(axis=0)


def _ahead(bet: Bet, one: int, other: int, batch: Batch) -> Any:
    above, if_level = batch.places(bet).above, {"split": 0.5, "all": 1}.get(bet.shared, 0)
    return (above[one] < above[other]) + if_level * (above[one] == above[other])
