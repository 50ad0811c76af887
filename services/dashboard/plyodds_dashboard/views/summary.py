"""What every page shows around itself: the event, its states, and the status line."""

from typing import Literal

from plyodds_common.messages import Origin, State, topics
from plyodds_common.tournament.model import FormatName
from plyodds_dashboard.journal.query import SILENT_SECONDS
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState, latest_runs


class Listed(Part):
    """An event that the journal holds."""

    event: str
    name: str
    origin: Origin


class Pulse(Part):
    """The state of an event's source, from its last heartbeat."""

    updater: Literal["running", "finished", "stopped"]
    last_tick: float | None
    """When the last heartbeat arrived, by the wall clock."""
    now: float | None
    """The event time of that heartbeat."""
    feed_alive: bool
    delay_seconds: float
    """The broadcast's declared delay."""
    games: int
    games_finished: int
    suspect: tuple[str, ...]
    """Games whose last move may be the relay's fault."""
    disputed: tuple[str, ...]
    """Games whose result the sources disagree on."""


class Summary(Document):
    """An event in brief: how far it has got, and whether its figures are current."""

    name: str
    format: FormatName | None
    """Null for a loose set of games."""
    rounds: int | None
    round: int
    state: str | None
    """Of the current forecast: pre, after-N or live-N."""
    states: list[str]
    """The earlier states that pages can be put as of."""
    title_odds: bool
    no_title_odds: str | None
    """Why there are none."""
    pulse: Pulse
    market: Literal["connected", "disconnected", "none"]
    market_origin: Origin | None
    events: list[Listed]
    """Every event in the journal."""


def summary(event_state: EventState) -> Summary:
    query, status = event_state.query, event_state.status
    rules = event_state.field.rules if event_state.field else None
    why_not = status.no_title_odds if status else None
    market = query.latest(topics.MARKETS, query.stream(topics.MARKETS, event_state.run))
    market = query.index.renewed(market) if market else None
    connected = market is not None and market.connected and query.holds(market)
    events = [_listed(EventState(query, event)) for event in latest_runs(query)]
    return Summary(
        **heading(event_state),
        name=_listed(event_state).name,
        format=rules.format if rules else None,
        rounds=rules.rounds if rules else None,
        round=event_state.round,
        state=event_state.forecast.state if event_state.forecast else None,
        states=[
            str(State(number))
            for number in range(event_state.paired + 1)
            if event_state.stream_after(number) and event_state.has_finished(number)
        ],
        title_odds=rules is not None and why_not is None,
        no_title_odds=why_not,
        pulse=pulse(event_state),
        market="connected" if connected else "disconnected" if market else "none",
        market_origin=market.origin if market else None,
        events=events,
    )


def pulse(event_state: EventState) -> Pulse:
    query, status = event_state.query, event_state.status
    beat = query.heartbeat(event_state.run)
    last_tick = beat.stored_at if beat else None
    silent = query.wall_time() - (last_tick or 0) > SILENT_SECONDS
    current = [each for each in event_state.statuses if status and each.feed == status.feed]
    return Pulse(
        updater="finished" if status and status.finished else "stopped" if silent else "running",
        last_tick=last_tick,
        now=status.event_time.timestamp() if status else None,
        feed_alive=status is not None and status.alive,
        delay_seconds=status.delay_seconds if status else 0,
        games=status.games if status else 0,
        games_finished=status.games_finished if status else 0,
        suspect=tuple(game for each in current for game in each.suspect),
        disputed=tuple(game for each in current for game in each.disputed),
    )


def _listed(event_state: EventState) -> Listed:
    name = event_state.field.name if event_state.field else None
    return Listed(**heading(event_state), name=name or event_state.run.event)
