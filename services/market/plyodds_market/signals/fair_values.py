"""What the rest of the pipeline says of an event, and how far it can be believed just now."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import hypot, sqrt

from plyodds_common.contracts import Bet
from plyodds_common.messages import (
    LAPSED,
    ORPHANED,
    BetOdds,
    Forecast,
    Game,
    Message,
    Price,
    Round,
    State,
    Status,
    TeamOdds,
)
from plyodds_common.messages.portfolio import ByResult
from plyodds_common.tournament.model import Match
from plyodds_common.tournament.stakes import STAKES_FLAGS
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.contract_matching import Fixture
from plyodds_market.signals.feed_health import FeedHealth
from plyodds_market.signals.game_prices import GamePrices
from plyodds_market.signals.wording import EventName

_MATCH_SITUATION = "match_situation"  # a player must win, or needs only a draw
MODEL_DOUBTS = (
    *("stale_feed", "stale_model", "suspect_move", "disputed_result", "irregular_result"),
    *("unpriced_position", "few_effective_runs", "outside_model", "delayed_feed"),
    *("no_title_odds", _MATCH_SITUATION, LAPSED),
)

_CONTENDER = 0.005
_ON_ITS_OWN = ("ahead", "points", "match", "game")  # bets that no other entrant's games decide
_USUAL_GAME_ERROR = 0.015  # for a price that states none
_BROKEN_OFF = {"illegal_move", "too_long", "unsupported"}
_OUTSIDE_THE_MODEL = {"rapid", "blitz", "armageddon", "no_rating", "custom_start"}
_ORDINARY_RESULTS = ("*", "1-0", "1/2-1/2", "0-1")


@dataclass(frozen=True, slots=True)
class FairValue:
    """The model's word on one contract."""

    p: float
    se: float
    state: str
    known_at: datetime
    doubt: str | None
    payout: float | None = None
    anchor: float | None = None
    ply: int | None = None
    players: tuple[str, ...] = ()  # the teams or players on whom it is


class FairValues:
    """One feed's odds, each with the reason, if any, not to act on it.

    With `live` books, times are the wall clock's. With recorded ones they are the event's.
    """

    def __init__(self, settings: MarketSettings, live: bool, name: str = "") -> None:
        self.feed = FeedHealth(settings, live)
        self.forecast: Forecast | None = None
        self.fixtures: dict[str, Fixture] = {}  # by game
        self.team_matches: dict[tuple[int, int], Fixture] = {}  # by round and table
        self.event = EventName(name)
        self.edition = 0  # rises with each change to the event's name, teams or fixtures
        self._settings, self._live, self._name = settings, live, name
        self.games = GamePrices()
        self._odds: dict[str, TeamOdds] = {}
        self._rounds: dict[int, tuple[int, datetime]] = {}  # a revision, and when it was sent
        self._relayed: set[str] = set()
        self._teams_in: dict[str, set[str]] = {}  # by game
        self._undecided: set[str] = set()  # the games of matches that are not over
        self._contenders: tuple[set[str], set[str]] = set(), set()  # in the last state, and this
        self.watched: Sequence[Bet] = ()  # the bets that the simulator is asked to value
        self._placed: set[str] = set()  # those whose place is still open in one of them
        self._unforecast_since: datetime | None = None
        self._questioned: dict[str, str] = {}  # by game, with the reason; as is the next
        self._in_doubt: dict[str, str] = {}  # for the title, as last reviewed

    @property
    def teams(self) -> list[str]:
        return sorted(self._odds)

    def feed_age(self, now: datetime) -> float | None:
        heard = [self._known_at(status) for status in self.feed.statuses]
        return max((now - max(heard)).total_seconds(), 0) if heard else None

    def take(self, message: Message) -> bool:
        """False for a message that is no news."""
        match message:
            case Status():
                self._take_status(message)
            case Forecast() if not message.backfill:
                self._take_forecast(message)
            case Price() if self.games.take_price(message):
                if self.forecast and self.forecast.produced_at < message.produced_at:
                    self._unforecast_since = self._unforecast_since or message.produced_at
            case Game() if self.games.take_game(message):
                self._take_game(message)
            case Round() if message.revision > self._rounds.get(message.round, (-1,))[0]:
                self._take_round(message)
            case _:
                return False
        return True

    def review(self, game: str | None = None) -> bool:
        """Look again at whether one game, or each, puts the title in doubt. True on a change."""
        before = self._in_doubt
        games = [game] if game else self._undecided if self._teams_in else self.fixtures
        kept = {name: why for name, why in before.items() if game and name != game}
        self._in_doubt = kept | {name: why for name in games if (why := self._board_doubt(name))}
        return self._in_doubt != before

    def can_cast_doubt(self, game: str, target: Bet) -> bool:
        teams = self._teams_in.get(game)
        return not teams or not teams.isdisjoint(self._entrants_who_matter(target))

    def fair_value(self, target: Bet) -> FairValue | None:
        if target.game:
            return self._of_game(target.game, target.result)
        return self._of_event(target)

    def running(self) -> dict[str, tuple[Fixture, ByResult]]:
        """The unfinished games that have a price, with their odds."""
        prices = self.games.prices
        return {
            game: (fixture, prices[game].odds)
            for game, fixture in self.fixtures.items()
            if game in prices and prices[game].result == "*"
        }

    def explain(self, target: Bet) -> str:
        """Why the model's word on this has just changed."""
        if target.game:
            return _what_happened(self.games.prices[target.game])
        movers = self.forecast.movers if self.forecast else ()
        own = [mover for mover in movers if mover.team in target.names]
        if not movers:
            return "a fresh simulation"
        mover = max(own or movers, key=lambda each: abs(each.change))
        fixture = self.fixtures.get(mover.game)
        board = f"{fixture.white} - {fixture.black}" if fixture else f"game {mover.game}"
        move = (mover.ply + 1) // 2
        return f"{board} at move {move} gave {mover.team} {100 * mover.change:+.1f} points"

    def _of_event(self, target: Bet) -> FairValue | None:
        forecast, rules = self.forecast, self.event.rules
        if forecast is None:
            return None
        runs = max(forecast.effective_runs, 1)
        odds = self._title_odds(target, runs) if target.is_title else forecast.bets.get(str(target))
        if odds is None:
            return None
        # That no run was won does not make the error nil.
        p, se = odds.p, hypot(max(odds.p_se, 1 / runs), odds.p_error)
        se = max(se, self._settings.event_error)
        over = rules is not None and forecast.state == str(State(rules.rounds))
        if target.kind == "match" and target.number:
            state = State.parse(forecast.state)
            over = state.round - state.live >= target.number
        over = over and p in (0, 1)
        doubt = self._doubt_from_games(target)
        if not over:
            doubt = self._doubt_of_forecast(forecast) or doubt
            doubt = doubt or ("stale_model" if odds.outdated else None)
        se, payout = (0.0, p) if over else (se, None)
        known_at = self._known_at(forecast)
        return FairValue(p, se, forecast.state, known_at, doubt, payout, players=players_in(target))

    def _title_odds(self, target: Bet, runs: float) -> BetOdds:
        odds = [self._odds[team] for team in target.names]
        p = min(sum(each.p_win for each in odds), 1.0)
        se = odds[0].p_win_se if len(odds) == 1 else sqrt(p * (1 - p) / runs)
        return BetOdds(p=p, p_se=se, p_error=sum(each.p_win_error for each in odds))

    def _doubt_of_forecast(self, forecast: Forecast) -> str | None:
        feed, patience = self.feed, self._settings.stale_model_seconds
        if any(status.no_title_odds for status in feed.statuses):
            return "no_title_odds"
        known = forecast.revision
        unseen = [at for rev, at in self._rounds.values() if known is not None and rev > known]
        if (
            feed.has_waited(self.games.unpriced_since, patience)
            or feed.has_waited(self._unforecast_since, patience)
            or feed.has_waited(min(unseen, default=None), self._title_patience)
        ):
            return "stale_model"
        state = State.parse(forecast.state)
        under_way = state.live or any(status.round > state.round for status in feed.statuses)
        if under_way and self._behind_the_hall:
            return "delayed_feed"
        few = forecast.effective_runs < self._settings.fewest_effective_runs
        return "few_effective_runs" if few else None

    def _doubt_from_games(self, target: Bet) -> str | None:
        """Of 400 boards some are always in question, so only those that can matter count.

        What is at stake in a game casts doubt on its own players alone.
        """
        own, matter = set(players_in(target)), self._entrants_who_matter(target)
        for game, reason in (*self._questioned.items(), *self._in_doubt.items()):
            concerned = own if reason == _MATCH_SITUATION else matter
            if game not in self._teams_in or self._teams_in[game] & concerned:
                return reason
        return None

    def _entrants_who_matter(self, target: Bet) -> set[str]:
        matter = set(players_in(target))
        if target.kind not in _ON_ITS_OWN:
            matter.update(*self._contenders, self._placed if target.kind != "win" else ())
        return matter

    def _board_doubt(self, game: str) -> str | None:
        if self._teams_in and game not in self._undecided:
            return None
        lag = self.games.lag(game, self.forecast.positions.get(game) if self.forecast else None)
        far = lag is not None and self.feed.paced and not lag.slight
        if far or (lag and self.feed.has_waited(lag.since, self._title_patience)):
            return "stale_model"
        price = self.games.prices.get(game)
        return self._doubt_of_price(price) if price else None

    def _of_game(self, game: str, result: str | None) -> FairValue | None:
        price, fixture = self.games.prices.get(game), self.fixtures[game]
        if price is None:
            return None
        side = {"1-0": 0, "0-1": 2}.get(result or "", 1)
        over, lag = price.result != "*", self.games.lag(game)
        doubt = self._questioned.get(game) or self._doubt_of_price(price)
        if lag and (self.feed.paced or self.feed.has_waited(lag.since, self._title_patience)):
            doubt = "stale_model"
        elif price.result not in _ORDINARY_RESULTS:
            doubt = "irregular_result"
        elif not (doubt or over) and self._behind_the_hall:
            doubt = "delayed_feed"
        return FairValue(
            p=price.odds[side],
            se=0 if over else error_of_game(price.error, self._settings),
            state=str(State(fixture.round, live=not over)),
            known_at=self._known_at(price),
            doubt=doubt,
            payout=price.odds[side] if over and not doubt else None,
            anchor=price.anchor[side],
            ply=price.ply,
            players=tuple(sorted(self._teams_in.get(game) or (fixture.white, fixture.black))),
        )

    def _doubt_of_price(self, price: Price) -> str | None:
        if price.result != "*":
            return None
        if _BROKEN_OFF.intersection(price.flags):
            return "suspect_move"
        if price.tier == "ratings" and price.ply > 0:
            return "unpriced_position"
        flags = set(price.flags).difference(self._settings.accepted_flags)
        if flags & _OUTSIDE_THE_MODEL:
            return "outside_model"
        return _MATCH_SITUATION if flags & STAKES_FLAGS else None

    @property
    def _title_patience(self) -> float:
        """Seconds. A replay that waits for prices cannot be behind them, unless it is stuck."""
        stuck = self._settings.stale_model_seconds
        return min(self._settings.title_lag_seconds, stuck) if self.feed.paced else stuck

    @property
    def _behind_the_hall(self) -> bool:
        """Whether games may be running that people in the hall see well before we do."""
        feed = self.feed
        in_the_hall = feed.wall + timedelta(seconds=feed.delay)
        waiting = all(each.starts_at and in_the_hall < each.starts_at for each in feed.statuses)
        return feed.delay > self._settings.max_delay_seconds and not waiting

    def _take_status(self, status: Status) -> None:
        self.feed.take(status)
        for game, revision in status.revisions.items():
            self.games.expect(game, revision, status.produced_at)
        statuses = self.feed.statuses
        self._questioned = {game: "suspect_move" for s in statuses for game in s.suspect}
        self._questioned |= {game: "disputed_result" for s in statuses for game in s.disputed}

    def _take_forecast(self, forecast: Forecast) -> None:
        known = self.forecast
        if known and forecast.produced_at < known.produced_at:
            return
        odds = {each.team: each for each in forecast.teams}
        self.edition += odds.keys() != self._odds.keys()
        if known and known.state != forecast.state:
            self._contenders, self._placed = (self._contenders[1], set()), set()
        # A false move may be just what has put a team out of contention.
        self._contenders[1].update(team for team in odds if odds[team].p_win >= _CONTENDER)
        for bet in (each for each in self.watched if each.kind not in _ON_ITS_OWN):
            if (own := forecast.bets.get(str(bet))) and _CONTENDER <= own.p <= 1 - _CONTENDER:
                self._placed.update(players_in(bet))
        self.forecast, self._odds, self._unforecast_since = forecast, odds, None

    def _take_game(self, game: Game) -> None:
        self._relayed.add(game.game)
        known = self.fixtures.get(game.game)
        if ORPHANED in game.flags:
            self.edition += self.fixtures.pop(game.game, None) is not None
            return
        day = known.day if known and known.started else game.event_time.date()
        players = game.white.name, game.black.name
        self._add(Fixture(game.game, game.round, *players, day, started=bool(game.moves)))

    def _take_round(self, sheet: Round) -> None:
        self._rounds[sheet.round] = sheet.revision, sheet.produced_at
        if sheet.rules:
            self.event = EventName(f"{self._name} {sheet.name or ''}", sheet.rules)
            self.edition += 1
        for match in sheet.matches:
            if not self.event.of_people:
                self._add_team_match(sheet, match)
            for board in match.boards:
                self._teams_in[board.game] = {match.white, match.black}
                (self._undecided.discard if match.finished else self._undecided.add)(board.game)
                if board.game not in self._relayed:  # the broadcast knows the colours best
                    players = board.white.name, board.black.name
                    self._add(Fixture(board.game, sheet.round, *players, sheet.event_time.date()))

    def _add_team_match(self, sheet: Round, match: Match) -> None:
        known = self.team_matches.get((sheet.round, match.table))
        if not known or (known.white, known.black) != (match.white, match.black):
            fixture = Fixture("", sheet.round, match.white, match.black, sheet.event_time.date())
            self.team_matches[sheet.round, match.table] = fixture
            self.edition += 1

    def _add(self, fixture: Fixture) -> None:
        self.edition += self.fixtures.get(fixture.game) != fixture
        self.fixtures[fixture.game] = fixture

    def _known_at(self, message: Message) -> datetime:
        return message.produced_at if self._live else message.event_time


def players_in(bet: Bet) -> tuple[str, ...]:
    """The teams or players on whom it is. A bet on anyone else is nobody's own."""
    return () if bet.kind == "win" and len(bet.names) > 1 else bet.names


def error_of_game(stated: float | None, settings: MarketSettings) -> float:
    least = settings.game_error
    if stated is None:
        return _USUAL_GAME_ERROR if least is None else least
    return max(stated, least or 0)


def _what_happened(price: Price) -> str:
    if price.result != "*":
        return f"the game ended {price.result}"
    if not price.move:
        return "the odds before the first move"
    move = f"{(price.ply + 1) // 2}{'.' if price.ply % 2 else '...'}{price.move}"
    return f"{price.thinking / 60:.1f} minutes of thought after {move}" if price.thinking else move
