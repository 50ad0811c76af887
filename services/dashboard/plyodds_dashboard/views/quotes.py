"""The market's side of a page: the latest signal for each contract."""

from functools import cached_property
from typing import Literal

from plyodds_common.chess.names import fold
from plyodds_common.messages import LAPSED, MarketState, Origin, Signal, State, topics
from plyodds_common.tournament.model import Result
from plyodds_dashboard.journal.index import Run, Stream
from plyodds_dashboard.journal.query import JournalQuery
from plyodds_dashboard.journal.stream_keys import GAME_PART
from plyodds_dashboard.views.bets import contract_name
from plyodds_dashboard.views.document import Part
from plyodds_dashboard.views.event_state import EventState


class Quote(Part):
    """A signal, in brief. Prices and edges are fractions of 1."""

    outcome: str
    name: str
    """What it pays on, in words."""
    venue: str
    market: str
    """The venue's id of its listing."""
    origin: Origin
    result: Result | None
    """For a game's contract: the result that it pays on."""
    model: float
    bid: float | None
    ask: float | None
    mid: float | None
    gap: float | None
    """Model − mid; null when `withheld` gives a reason."""
    withheld: str | None
    buy_edge: float | None
    sell_edge: float | None
    actionable: Literal["buy", "sell"] | None
    size: float | None
    stake: float | None
    moves_price: bool
    shares: float | None
    limit: float | None
    held: float
    at_risk: float | None
    expected_profit: float | None
    hedge: bool


def quote(signal: Signal) -> Quote:
    return Quote(**signal.__dict__, name=contract_name(signal.bet, signal.outcome))


def as_of_now(query: JournalQuery, stored: Signal) -> Signal:
    """A contract's latest signal, withheld if its lease has run out."""
    signal = query.index.renewed(stored)
    return signal if signal.withheld or query.holds(signal) else signal.withheld_for(LAPSED)


def _as_history(signal: Signal) -> Signal:
    """An earlier state shows the gap that there was, and nothing to act on."""
    gap = {"gap": signal.gap, "gap_points": signal.gap_points}
    return signal if signal.withheld else signal.withheld_for(LAPSED).model_copy(update=gap)


def game_signals(query: JournalQuery, run: Run, game: str | None = None) -> list[Signal]:
    """Of one game, or of them all."""
    streams = [
        stream
        for stream in query.streams(topics.SIGNALS, run)
        if stream.part.startswith(GAME_PART) and game in (None, stream.part[len(GAME_PART) :])
    ]
    found = filter(None, (query.latest(topics.SIGNALS, each) for each in streams))
    return [as_of_now(query, signal) for signal in found]


def current_market(event_state: EventState) -> MarketState | None:
    """The markets' latest state, disconnected if its lease has run out."""
    query = event_state.query
    stored = query.latest(topics.MARKETS, query.stream(topics.MARKETS, event_state.run))
    if stored is None:
        return None
    return query.index.renewed(stored) if query.holds(stored) else stored.disconnected()


def current_signals(event_state: EventState) -> list[Signal]:
    """Of every contract, on the event or on one of its games."""
    return [*WinnerMarket(event_state).signals, *game_signals(event_state.query, event_state.run)]


class WinnerMarket:
    """The contracts of one run that are on the event, and not on one game."""

    def __init__(self, event_state: EventState, run: Run | None = None) -> None:
        self._event_state, self._query = event_state, event_state.query
        self._run = run or (
            event_state.run if event_state.after is None else event_state.source(event_state.after)
        )
        self._markets = self._query.stream(topics.MARKETS, self._run)

    @cached_property
    def signals(self) -> list[Signal]:
        found = (self._query.latest(topics.SIGNALS, each) for each in self._latest_streams)
        if self._event_state.after is not None:
            return [_as_history(signal) for signal in found if signal]
        signals = [as_of_now(self._query, signal) for signal in found if signal]
        # What was said before a restart is not passed off as the market of now.
        forecast = self._event_state.forecast
        return [signal for signal in signals if signal.feed >= (forecast.feed if forecast else 0)]

    @cached_property
    def state(self) -> MarketState | None:
        before = None
        if self._event_state.after is not None:
            rows = filter(None, map(self._query.last_row, self._latest_streams))
            if (before := max((row.id for row in rows), default=None)) is None:
                return None
        row = self._query.last_row(self._markets, before)
        return self._query.index.message(topics.MARKETS, row.id) if row else None

    def team_of(self, outcome: str) -> str | None:
        return self._named.get(outcome) or self._by_fold.get(fold(outcome))

    def streams_of(self, team: str) -> dict[str, Stream]:
        """A team's signals, by state. Of two venues', those whose outcome is its bare name."""
        outcome = min((o for o in self._by_outcome if self.team_of(o) == team), key=len, default="")
        return self._by_outcome.get(outcome, {})

    @cached_property
    def _by_outcome(self) -> dict[str, dict[str, Stream]]:
        outcomes: dict[str, dict[str, Stream]] = {}
        for stream in self._query.streams(topics.SIGNALS, self._run):
            if not stream.part.startswith(GAME_PART):
                outcomes.setdefault(stream.subject, {})[stream.part] = stream
        return outcomes

    @cached_property
    def _latest_streams(self) -> list[Stream]:
        event_state, outcomes = self._event_state, self._by_outcome.values()
        if event_state.after is not None:
            return list(
                filter(None, (each.get(str(State(event_state.after))) for each in outcomes))
            )
        state = event_state.forecast.state if event_state.forecast else ""
        return [each.get(state) or max(each.values()) for each in outcomes]

    @cached_property
    def _named(self) -> dict[str, str]:
        latest = self._query.latest(topics.MARKETS, self._markets)
        return latest.teams if latest else {}

    @cached_property
    def _by_fold(self) -> dict[str, str]:
        return {fold(name): name for name in self._event_state.teams}
