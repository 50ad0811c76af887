"""One event's title race while it is played: what is known, and the runs that stand for it."""

import hashlib
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from enum import IntEnum

import numpy as np

from plyodds_common.chess.wdl import Wdl
from plyodds_common.contracts import Bet
from plyodds_common.messages import Forecast, Mover, PositionId, Price, Round, Stamp, Watchlist
from plyodds_common.messages.ordering import replaces
from plyodds_common.messages.pricing import START
from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import Tournament
from plyodds_simulator.live.watched_bets import WatchedBets
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.projection import sensitivities, team_odds
from plyodds_simulator.monte_carlo.runs import Estimate, Runs

_POOR_WEIGHTS = 0.25  # of the effective runs that there were when they were drawn
_WORTH_PUBLISHING = 0.0005
_CANNOT_WAIT = 0.005
_MOVERS = 5


class RerunUrgency(IntEnum):
    """How badly a fresh run is wanted."""

    NONE = 0
    ROUTINE = 1  # the timer has run out, a board has finished, or a bet is outdated
    URGENT = 2  # the weights are poor, or a bet has no value yet
    ESSENTIAL = 3  # there are no runs for this round, or it has just ended


@dataclass(frozen=True)
class RunInputs:
    """What a fresh run starts from."""

    tournament: Tournament
    prices: Mapping[str, Price]
    stamp: Stamp
    fingerprint: str
    results: int
    news: int
    bets: tuple[Bet, ...] = ()


@dataclass
class _Drawn:
    inputs: RunInputs
    scenario: Scenario
    runs: Runs
    odds: Floats  # of the key matches, now
    fresh_effective_runs: float
    bets: WatchedBets | None
    match_of_game: dict[str, int] = field(default_factory=dict)
    key_of_game: dict[str, int] = field(default_factory=dict)
    sensitivities: dict[str, Floats] = field(default_factory=dict)  # by game


@dataclass(frozen=True)
class _Swing:
    """What one game has done to each team's odds since the last forecast."""

    price: Price
    change: Floats
    by_move: Floats  # the part that came from the first price of its latest move


class TitleRace:
    """One event's rounds and prices, and the title odds that its runs give them."""

    def __init__(self, stamp: Stamp, rerun_after: timedelta) -> None:
        self.stamp = stamp  # of the latest news
        self.revision = 0
        self.rounds: dict[int, Round] = {}
        self.tournament: Tournament | None = None
        self._rerun_after = rerun_after
        self._fingerprint = ""
        self._prices: dict[str, Price] = {}
        self._watchlist: Watchlist | None = None
        self._unvalued = False  # the runs were drawn without some bet that is on it
        self._results = self._news = 0  # counts, to tell what a run has not seen
        self._drawn: _Drawn | None = None
        self.estimate: Estimate | None = None
        self._published: Estimate | None = None
        self._swings: dict[str, _Swing] = {}  # by game
        self._outdated = False  # the last forecast rests on a position or a round that has changed

    def on_round(self, message: Round) -> None:
        known = self.rounds.get(message.round)
        if known and message.revision <= known.revision:
            return
        if known and self._drawn:
            self._book_results(self._drawn, known, message)
        self.rounds[message.round] = message
        self.revision = max(self.revision, message.revision)
        self._note(message.stamp())
        self._results += 1
        self._outdated = True
        self.tournament = self._assembled()
        self._fingerprint = _fingerprint(self.tournament) if self.tournament else ""
        if self._drawn and self._drawn.inputs.fingerprint != self._fingerprint:
            self._drawn = self.estimate = None
        self._forget_old_prices()
        self._reweigh_all()

    def on_watchlist(self, watchlist: Watchlist) -> None:
        if not self._watchlist or self._watchlist.produced_at <= watchlist.produced_at:
            self._watchlist = watchlist
            self._note_unvalued()

    def on_price(self, price: Price) -> None:
        known = self._prices.get(price.game)
        if not replaces(price, known):
            return
        self._prices[price.game] = price
        self._note(price.stamp())
        self._results += price.result != (known.result if known else "*")
        drawn, before = self._drawn, self.estimate
        played = known is None or known.position != price.position
        if drawn and drawn.bets and drawn.match_of_game.get(price.game) in drawn.bets.matches:
            self._outdated |= played
            drawn.bets.follow(drawn.match_of_game[price.game], drawn.scenario, self._prices)
        if not drawn or price.game not in drawn.key_of_game:
            return
        self._outdated |= played
        # A change of tier moves the odds, but is no swing in the game.
        shift = price.tier_shift
        unshifted = self._reweigh(drawn, _at_its_old_tier(price, shift)) if shift else None
        self.estimate = self._reweigh(drawn, price)
        self._book(price, before, unshifted if shift else self.estimate, played)

    def _book_results(self, drawn: _Drawn, known: Round, sheet: Round) -> None:
        """A result often comes on the round before its price does, and is its game's doing."""
        running = {b.game for match in known.matches for b in match.boards if b.result == "*"}
        ended = [
            price.model_copy(update={"result": board.result})
            for match in sheet.matches
            for board in match.boards
            if board.result != "*" and board.game in running & drawn.key_of_game.keys()
            if (price := self._prices.get(board.game))
        ]
        for count, price in enumerate(ended):
            before, self.estimate = self.estimate, self._reweigh(drawn, price, ended[:count])
            self._book(price, before, self.estimate, played=True)

    def _book(
        self, price: Price, before: Estimate | None, after: Estimate | None, played: bool
    ) -> None:
        if before and after:
            step = after.p_win - before.p_win
            so_far = self._swings.get(price.game, _Swing(price, 0 * step, 0 * step))
            by_move = step if played else so_far.by_move
            self._swings[price.game] = _Swing(price, so_far.change + step, by_move)

    def _reweigh(
        self, drawn: _Drawn, price: Price, others: Sequence[Price] = ()
    ) -> Estimate | None:
        """With these prices in place of the known ones."""
        supposed = {each.game: each for each in (*others, price)}
        key, prices = drawn.key_of_game[price.game], ChainMap(supposed, self._prices)
        drawn.odds[key] = drawn.scenario.match_odds(drawn.runs.key_matches[key], prices)
        return drawn.runs.estimate(len(drawn.scenario.line_ups), drawn.odds)

    @property
    def urgency(self) -> RerunUrgency:
        drawn = self._drawn
        if self.tournament is None:
            return RerunUrgency.NONE
        if drawn is None:
            return RerunUrgency.ESSENTIAL
        if self._unvalued:
            return RerunUrgency.URGENT
        if drawn.inputs.news == self._news:
            return RerunUrgency.NONE
        effective_runs = self.estimate.effective_runs if self.estimate else 0
        if effective_runs < _POOR_WEIGHTS * drawn.fresh_effective_runs:
            return RerunUrgency.URGENT
        overdue = self.stamp["event_time"] - drawn.inputs.stamp["event_time"] >= self._rerun_after
        behind = drawn.inputs.results != self._results or (drawn.bets and drawn.bets.outdated)
        return RerunUrgency.ROUTINE if overdue or behind else RerunUrgency.NONE

    def inputs(self) -> RunInputs:
        assert self.tournament
        return RunInputs(
            self.tournament,
            dict(self._prices),
            self.stamp,
            self._fingerprint,
            self._results,
            self._news,
            self._watchlist.bets if self._watchlist else (),
        )

    def adopt(
        self, inputs: RunInputs, scenario: Scenario, runs: Runs, bets: WatchedBets | None = None
    ) -> bool:
        """Take fresh runs, and catch up with the prices since. False if the round has moved on."""
        if inputs.fingerprint != self._fingerprint:
            return False
        effective_runs = runs.weights.sum() ** 2 / (runs.weights**2).sum()
        self._drawn = _Drawn(inputs, scenario, runs, runs.odds.copy(), effective_runs, bets)
        self._note_unvalued()
        self._reweigh_all()
        if self.estimate:
            now = self._drawn.scenario
            odds = now.round_odds(self._prices)
            self._drawn.sensitivities = sensitivities(now, odds, runs, self.estimate)
        self.announce_again()
        return True

    def announce_again(self) -> None:
        self._published = None

    @property
    def has_news(self) -> bool:
        if self.estimate is None or self._published is None:
            return self.estimate is not None
        return self._is_behind or _apart(self.estimate, self._published) >= _WORTH_PUBLISHING

    @property
    def _is_behind(self) -> bool:
        bets = self._drawn.bets if self._drawn else None
        return self._outdated or (bets is not None and bets.has_news)

    @property
    def moved_by_play(self) -> bool:
        return any(np.abs(s.by_move).max() >= _WORTH_PUBLISHING for s in self._swings.values())

    @property
    def pressing(self) -> bool:
        """Small refinements wait, or they would use up the forecasts that a move's news needs."""
        if self.estimate is None or self._published is None:
            return self.has_news
        large = _apart(self.estimate, self._published) >= _CANNOT_WAIT
        return self._is_behind or self.moved_by_play or large

    def forecast(self) -> Forecast:
        """The current odds, and what has moved them since this was last called."""
        assert self.tournament and self._drawn and self.estimate
        names, bets = self._drawn.scenario.names, self._drawn.bets
        movers = [
            Mover(
                game=game,
                ply=swing.price.ply,
                team=names[team],
                change=swing.change[team],
                by_move=swing.by_move[team],
            )
            for game, swing in self._swings.items()
            for team in np.argsort(-np.abs(swing.change))[:_MOVERS]
            if abs(swing.change[team]) >= _WORTH_PUBLISHING / _MOVERS
        ]
        movers.sort(key=lambda mover: -abs(mover.change))
        stamp = self.stamp.copy()
        if movers:
            stamp["observed_at"] = self._swings[movers[0].game].price.observed_at
        self._published, self._swings, self._outdated = self.estimate, {}, False
        return Forecast(
            **stamp,
            state=str(self._drawn.scenario.state),
            runs=len(self.estimate.weights),
            effective_runs=self.estimate.effective_runs,
            teams=team_odds(self.tournament, self.estimate, self._errors(self._drawn)),
            movers=tuple(movers[: 4 * _MOVERS]),
            positions=self._positions(self._drawn),
            revision=self.revision,
            bets=bets.publish(self.estimate.weights, self._prices) if bets else {},
        )

    def _errors(self, drawn: _Drawn) -> Floats:
        """Of each team's odds, if each game's price errs independently."""
        variance = np.zeros(len(drawn.scenario.names))
        for game, sensitivity in drawn.sensitivities.items():
            if price := self._prices.get(game):
                variance += ((price.error or 0) * sensitivity) ** 2
        return np.sqrt(variance)

    def _positions(self, drawn: _Drawn) -> dict[str, PositionId]:
        """Key games follow their prices; those of a missing result stay as the runs found them."""
        missing = (board.game for m in drawn.inputs.tournament.missing for board in m.boards)
        prices = {game: drawn.inputs.prices.get(game) for game in missing}
        watched = drawn.bets.matches if drawn.bets else ()
        followed = (
            g for g, at in drawn.match_of_game.items() if g in drawn.key_of_game or at in watched
        )
        prices |= {game: self._prices.get(game) for game in followed}
        return {game: price.position if price else START for game, price in prices.items()}

    def _note_unvalued(self) -> None:
        valued = self._drawn.bets.asked if self._drawn and self._drawn.bets else set()
        self._unvalued = self._watchlist is not None and not valued >= set(self._watchlist.bets)

    def _note(self, stamp: Stamp) -> None:
        self._news += 1
        if stamp["event_time"] >= self.stamp["event_time"]:
            self.stamp = stamp

    def _forget_old_prices(self) -> None:
        """Those of the last round to end are kept, as a result of it may yet be taken back."""
        sheets = self.tournament.rounds[: self.tournament.completed][:-1] if self.tournament else ()
        for board in (board for sheet in sheets for m in sheet.matches for board in m.boards):
            self._prices.pop(board.game, None)

    def _assembled(self) -> Tournament | None:
        """None until every round that the source has is here."""
        latest = max(self.rounds.values(), key=lambda message: message.revision).latest_round
        if not all(number in self.rounds for number in range(latest + 1)):
            return None
        field = self.rounds[0]
        sheets = tuple(self.rounds[number] for number in range(1, latest + 1))
        return Tournament(field.rules, field.teams, sheets) if field.rules else None

    def _reweigh_all(self) -> None:
        drawn = self._drawn
        if drawn and self.tournament:
            if under_way := self.tournament.under_way:
                drawn.scenario = drawn.scenario.with_results(under_way)
            matches = drawn.scenario.current.matches  # a tie gains games as it goes
            drawn.match_of_game = {b.game: at for at, m in enumerate(matches) for b in m.boards}
            if drawn.bets:
                for at in drawn.bets.matches:
                    drawn.bets.follow(at, drawn.scenario, self._prices)
            drawn.key_of_game = {}
            for key, match in enumerate(drawn.runs.key_matches):
                drawn.key_of_game |= {board.game: key for board in matches[match].boards}
                drawn.odds[key] = drawn.scenario.match_odds(match, self._prices)
            self.estimate = drawn.runs.estimate(len(drawn.scenario.line_ups), drawn.odds)


def _apart(one: Estimate, other: Estimate) -> float:
    return float(np.abs(one.p_win - other.p_win).max())


def _at_its_old_tier(price: Price, shift: Wdl) -> Price:
    odds = np.maximum(price.odds.minus(shift), 1e-6)
    return price.model_copy(update=dict(zip(Wdl._fields, odds / odds.sum(), strict=True)))


def _fingerprint(tournament: Tournament) -> str:
    """A name for all that runs depend on, but for the results of the round under way."""
    done = len(tournament.rounds) - bool(tournament.under_way)
    finished = [
        ([(m.white, m.black, m.white_gp, m.black_gp, m.forfeit) for m in sheet.matches], sheet.byes)
        for sheet in tournament.rounds[:done]
    ]
    seated = tournament.rules.has_teams
    paired = [
        (
            [
                (m.white, m.black, [(b.game, b.white, b.black) for b in m.boards if seated])
                for m in sheet.matches
            ],
            sheet.byes,
        )
        for sheet in tournament.rounds[done:]
    ]
    # Runs that were saved before individuals played in stages have scores of another kind.
    rules = tournament.rules if seated else (tournament.rules, tournament.rules.plan)
    everything = repr((rules, tournament.teams, finished, paired))
    return hashlib.sha256(everything.encode()).hexdigest()[:16]
