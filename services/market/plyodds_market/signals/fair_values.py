"""What the rest of the pipeline says of an event, and how far it can be believed just now."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from math import sqrt

from plyodds_common.messages import (
    ORPHANED,
    Forecast,
    Game,
    Message,
    Price,
    Round,
    State,
    Status,
    TeamOdds,
)
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.contract_matching import Fixture, OnGame, OnTitle

MODEL_DOUBTS = (
    *("stale_feed", "stale_model", "suspect_move", "disputed_result"),
    *("irregular_result", "unpriced_position", "few_effective_runs"),
)

_CONTENDER = 0.005
_SETTLED = timedelta(seconds=2)  # without an old message, before a backlog counts as cleared
_BROKEN_OFF = {"illegal_move", "too_long", "unsupported"}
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


class FairValues:
    """Only when `live` does the clock run on without news, so only then can the feed be overdue."""

    def __init__(self, settings: MarketSettings, live: bool) -> None:
        self.forecast: Forecast | None = None
        self.fixtures: dict[str, Fixture] = {}  # by game
        self.edition = 0  # rises with each change to the teams or the fixtures
        self._settings, self._live = settings, live
        self._odds: dict[str, TeamOdds] = {}
        self._prices: dict[str, Price] = {}
        self._statuses: dict[str, Status] = {}  # by source
        self._revisions: dict[str | int, int] = {}  # by game, and by round
        self._teams_in: dict[str, set[str]] = {}  # by game
        self._contenders: tuple[set[str], set[str]] = set(), set()  # in the last state, and this
        self._last_state: str | None = None
        self._unpriced: dict[str, tuple[int, datetime]] = {}  # by game: a revision, and since when
        self._unforecast_since: datetime | None = None
        self._backlog_at: datetime | None = None
        self._last_sent = datetime.min.replace(tzinfo=UTC)  # a replay's wall clock
        self._questioned: dict[str, str] = {}  # by game, with the reason

    @property
    def teams(self) -> list[str]:
        return sorted(self._odds)

    @property
    def delay(self) -> float:
        return max((status.delay_seconds for status in self._statuses.values()), default=0)

    def feed_age(self, now: datetime) -> float | None:
        heard = [self._known_at(status) for status in self._statuses.values()]
        return max((now - max(heard)).total_seconds(), 0) if heard else None

    def note_delivery(self, message: Message, now: datetime) -> None:
        """A message that comes long after it was sent may have newer ones behind it."""
        self._last_sent = max(self._last_sent, message.produced_at)
        if self._live and self._overdue(message.produced_at, now):
            self._backlog_at = now

    def take(self, message: Message) -> None:
        match message:
            case Status():
                self._take_status(message)
            case Forecast() if not message.backfill:
                self._take_forecast(message)
            case Price() if message.current:
                self._take_price(message)
            case Game() if self._is_news(message.game, message.revision):
                self._take_game(message)
            case Round() if self._is_news(message.round, message.revision):
                self._take_round(message)

    def feed_doubt(self, now: datetime) -> str | None:
        if not all(status.alive for status in self._statuses.values()):
            return "stale_feed"
        age = self.feed_age(now)
        if self._live and (age is None or age > self._settings.stale_feed_seconds):
            return "stale_feed"
        return "stale_model" if self._backlog_at and now - self._backlog_at < _SETTLED else None

    def fair_value(self, target: OnTitle | OnGame, now: datetime) -> FairValue | None:
        if isinstance(target, OnGame):
            return self._of_game(target, now)
        return self._of_title(target, now)

    def explain(self, target: OnTitle | OnGame) -> str:
        """Why the model's word on this has just changed."""
        if isinstance(target, OnGame):
            return _what_happened(self._prices[target.game])
        movers = self.forecast.movers if self.forecast else ()
        own = [mover for mover in movers if mover.team in target.teams]
        if not movers:
            return "a fresh simulation"
        mover = max(own or movers, key=lambda each: abs(each.change))
        fixture = self.fixtures.get(mover.game)
        board = f"{fixture.white} - {fixture.black}" if fixture else f"game {mover.game}"
        move = (mover.ply + 1) // 2
        return f"{board} at move {move} gave {mover.team} {100 * mover.change:+.1f} points"

    def _of_title(self, target: OnTitle, now: datetime) -> FairValue | None:
        forecast = self.forecast
        if forecast is None:
            return None
        odds = [self._odds[team] for team in target.teams]
        p = min(sum(each.p_win for each in odds), 1.0)
        runs = max(forecast.effective_runs, 1)
        se = odds[0].p_win_se if len(odds) == 1 else sqrt(p * (1 - p) / runs)
        over = forecast.state == self._last_state and p in (0, 1)
        doubt = self._title_doubt(target)
        if not over and self._title_is_overdue(now):
            doubt = "stale_model"
        elif not doubt and not over and runs < self._settings.fewest_effective_runs:
            doubt = "few_effective_runs"
        # That no run was won does not make the error nil.
        se, payout = (0.0, p) if over else (max(se, 1 / runs), None)
        return FairValue(p, se, forecast.state, self._known_at(forecast), doubt, payout)

    def _title_is_overdue(self, now: datetime) -> bool:
        """Whether a move has long had no price, or a price no forecast."""
        _, longest = next(iter(self._unpriced.values()), (0, None))
        return self._overdue(longest, now) or self._overdue(self._unforecast_since, now)

    def _title_doubt(self, target: OnTitle) -> str | None:
        """Of 400 boards some are always in question, so only those that can matter count."""
        for game, reason in self._questioned.items():
            teams = self._teams_in.get(game)
            if teams is None or any(teams & each for each in self._contenders):
                return reason
            if len(target.teams) == 1 and target.teams[0] in teams:
                return reason
        return None

    def _of_game(self, target: OnGame, now: datetime) -> FairValue | None:
        price, fixture = self._prices.get(target.game), self.fixtures[target.game]
        if price is None:
            return None
        p, anchor = {
            "1-0": (price.white, price.anchor_white),
            "0-1": (price.black, price.anchor_black),
        }.get(target.result, (price.draw, price.anchor_draw))
        over = price.result != "*"
        doubt = self._questioned.get(target.game)
        waiting = self._unpriced.get(target.game)
        if waiting and self._overdue(waiting[1], now):
            doubt = "stale_model"
        elif price.result not in _ORDINARY_RESULTS:
            doubt = "irregular_result"
        elif not over and _BROKEN_OFF.intersection(price.flags):
            doubt = "suspect_move"
        elif not doubt and price.tier == "ratings" and price.ply > 0:
            doubt = "unpriced_position"
        return FairValue(
            p=p,
            se=0 if over else self._settings.game_error,
            state=str(State(fixture.round, live=not over)),
            known_at=self._known_at(price),
            doubt=doubt,
            payout=p if over and not doubt else None,
            anchor=anchor,
            ply=price.ply,
        )

    def _take_status(self, status: Status) -> None:
        known = self._statuses.get(status.source)
        if known is None or known.produced_at <= status.produced_at:
            self._statuses[status.source] = status
            statuses = self._statuses.values()
            self._questioned = {game: "suspect_move" for s in statuses for game in s.suspect}
            self._questioned |= {game: "disputed_result" for s in statuses for game in s.disputed}

    def _take_forecast(self, forecast: Forecast) -> None:
        known = self.forecast
        if known and forecast.produced_at < known.produced_at:
            return
        odds = {each.team: each for each in forecast.teams}
        self.edition += odds.keys() != self._odds.keys()
        if known and known.state != forecast.state:
            self._contenders = self._contenders[1], set()
        # A false move may be just what has put a team out of contention.
        self._contenders[1].update(team for team in odds if odds[team].p_win >= _CONTENDER)
        self.forecast, self._odds, self._unforecast_since = forecast, odds, None

    def _take_price(self, price: Price) -> None:
        known = self._prices.get(price.game)
        if known is None or _recency(known) <= _recency(price):
            self._prices[price.game] = price
            if self.forecast and self.forecast.produced_at < price.produced_at:
                self._unforecast_since = self._unforecast_since or price.produced_at
            if price.revision >= self._unpriced.get(price.game, (0,))[0]:
                self._unpriced.pop(price.game, None)

    def _take_game(self, game: Game) -> None:
        known, price = self.fixtures.get(game.game), self._prices.get(game.game)
        if ORPHANED in game.flags:
            self.edition += self.fixtures.pop(game.game, None) is not None
            self._unpriced.pop(game.game, None)
            return
        day = known.day if known and known.started else game.event_time.date()
        players = game.white.name, game.black.name
        self._add(Fixture(game.game, game.round, *players, day, started=bool(game.moves)))
        priced = price and (price.ply, price.result) == (len(game.moves), game.result)
        if priced or (price and price.revision >= game.revision):
            return
        self._unpriced.setdefault(game.game, (game.revision, game.produced_at))

    def _take_round(self, sheet: Round) -> None:
        if sheet.rules:
            self._last_state = str(State(sheet.rules.rounds))
        for match in sheet.matches:
            for board in match.boards:
                self._teams_in[board.game] = {match.white, match.black}
                if board.game not in self._revisions:  # the broadcast knows the colours best
                    players = board.white.name, board.black.name
                    self._add(Fixture(board.game, sheet.round, *players, sheet.event_time.date()))

    def _add(self, fixture: Fixture) -> None:
        self.edition += self.fixtures.get(fixture.game) != fixture
        self.fixtures[fixture.game] = fixture

    def _is_news(self, subject: str | int, revision: int) -> bool:
        if revision <= self._revisions.get(subject, -1):
            return False
        self._revisions[subject] = revision
        return True

    def _known_at(self, message: Message) -> datetime:
        return message.produced_at if self._live else message.event_time

    def _wall(self, now: datetime) -> datetime:
        return now if self._live else self._last_sent

    def _overdue(self, since: datetime | None, now: datetime) -> bool:
        waited = (self._wall(now) - since).total_seconds() if since else 0
        return waited > self._settings.stale_model_seconds


def _recency(price: Price) -> tuple[int, datetime]:
    return price.revision, price.produced_at


def _what_happened(price: Price) -> str:
    if price.result != "*":
        return f"the game ended {price.result}"
    if not price.move:
        return "the odds before the first move"
    move = f"{(price.ply + 1) // 2}{'.' if price.ply % 2 else '...'}{price.move}"
    return f"{price.thinking / 60:.1f} minutes of thought after {move}" if price.thinking else move
