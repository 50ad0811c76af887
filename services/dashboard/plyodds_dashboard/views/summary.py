"""What every page shows around itself: the event, its states, and the status line."""

from typing import Literal

from plyodds_common.messages import Origin, State, topics
from plyodds_common.tournament.model import FormatName
from plyodds_dashboard.journal.query import SILENT_SECONDS
from plyodds_dashboard.views.cards import position_in
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState, latest_runs
from plyodds_dashboard.views.labels import round_names
from plyodds_dashboard.views.quotes import current_market

_PLIES_BEHIND = 3  # up to which a price is merely on its way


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
    games_behind: int
    """Those whose price is more than three plies behind the board."""
    suspect: tuple[str, ...]
    """Games whose last move may be the relay's fault."""
    disputed: tuple[str, ...]
    """Games whose result the sources disagree on."""


class Summary(Document):
    """An event in brief: how far it has got, and whether its figures are current."""

    name: str
    format: FormatName | None
    """Null for a loose set of games."""
    has_teams: bool
    has_points: bool
    """False for a knock-out."""
    only_game: str | None
    """If the event is one game."""
    round_names: dict[int, str]
    rounds: int | None
    round: int
    state: str | None
    """Of the current forecast: pre, after-N or live-N."""
    states: list[str]
    """The earlier states that pages can be put as of."""
    computing: bool
    """False if the journal is only being shown."""
    title_odds: bool
    no_title_odds: str | None
    """Why there are none."""
    pulse: Pulse
    market: Literal["connected", "disconnected", "none"]
    venues: dict[str, bool]
    """Whether each is connected."""
    market_origin: Origin | None
    events: list[Listed]
    """Every event in the journal."""


def summary(event_state: EventState) -> Summary:
    query, status = event_state.query, event_state.status
    rules = event_state.field.rules if event_state.field else None
    why_not = status.no_title_odds if status else None
    market = current_market(event_state)
    events = [_listed(EventState(query, event)) for event in latest_runs(query)]
    return Summary(
        **heading(event_state),
        name=event_name(event_state),
        format=rules.format if rules else None,
        has_teams=event_state.rules.has_teams,
        has_points=event_state.rules.plan[0].kind != "knock-out",
        only_game=_only_game(event_state),
        round_names=round_names(event_state),
        rounds=rules.rounds if rules else None,
        round=event_state.round,
        state=event_state.forecast.state if event_state.forecast else None,
        states=[
            str(State(number))
            for number in range(event_state.paired + 1)
            if event_state.stream_after(number) and event_state.has_finished(number)
        ],
        computing=query.index.hears_leases,
        title_odds=rules is not None and why_not is None,
        no_title_odds=why_not,
        pulse=pulse(event_state),
        market="none" if market is None else "connected" if market.connected else "disconnected",
        venues=market.venues if market else {},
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
        games_behind=_games_behind(event_state),
        suspect=tuple(game for each in current for game in each.suspect),
        disputed=tuple(game for each in current for game in each.disputed),
    )


def event_name(event_state: EventState) -> str:
    """Its own, or else its one game's players, or else its source's word, or else its id."""
    query, run = event_state.query, event_state.run
    if event_state.field and event_state.field.name:
        return event_state.field.name
    only_game = query.stream(topics.GAMES, run, _only_game(event_state) or "")
    if game := query.latest(topics.GAMES, only_game):
        return f"{game.white.name} – {game.black.name}"
    return (event_state.status and event_state.status.name) or run.event


def _listed(event_state: EventState) -> Listed:
    return Listed(**heading(event_state), name=event_name(event_state))


def _only_game(event_state: EventState) -> str | None:
    games = [] if event_state.field else event_state.query.streams(topics.GAMES, event_state.run)
    expected = event_state.status.games if event_state.status else 0
    return games[0].subject if len(games) == 1 and expected == 1 else None


def _games_behind(event_state: EventState) -> int:
    query, run, behind = event_state.query, event_state.run, 0
    for games in query.games(run).get(event_state.paired, ()):
        position, _ = position_in(query.last_row(games))
        if position.ply > _PLIES_BEHIND:
            price = query.last_row(query.stream(topics.PRICES, run, games.subject))
            behind += position.ply - ((price and price.ply) or 0) > _PLIES_BEHIND
    return behind
