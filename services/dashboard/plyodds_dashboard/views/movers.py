"""The feed of what moved the title odds."""

from plyodds_common.messages import State, topics
from plyodds_common.tournament.model import Result
from plyodds_dashboard.journal.index import Run
from plyodds_dashboard.journal.positions import numbered
from plyodds_dashboard.journal.query import JournalQuery
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState

_ITEMS = 30
_WORTH_TELLING = 0.005


class Change(Part):
    """A change in one team's title odds."""

    team: str
    change: float


class Move(Part):
    """A move or a result that changed the title odds."""

    time: float
    game: str
    ply: int
    white: str
    black: str
    move: str | None
    """Numbered, as 23... Nf6."""
    result: Result
    """Other than * if the game ended there."""
    changes: list[Change]
    """In P(win), largest gain first."""


class Movers(Document):
    """The latest moves that changed the title odds."""

    moves: list[Move]
    """Newest first."""


def movers(event_state: EventState) -> Movers:
    query = event_state.query
    number = State.parse(event_state.forecast.state).round if event_state.forecast else 0
    run = event_state.source(number)
    # One move is priced several times as the search deepens, and is told once.
    plies: dict[tuple[str, int], tuple[float, dict[str, float]]] = {}
    for row in query.movers(query.stream(topics.FORECASTS, run, str(State(number, live=True)))):
        _, changes = plies.setdefault((row.game, row.ply), (row.event_time, {}))
        changes[row.team] = changes.get(row.team, 0) + row.change
    told = [
        (game, ply, time, changes)
        for (game, ply), (time, changes) in plies.items()
        if max(map(abs, changes.values())) >= _WORTH_TELLING
    ]
    moves = (_move(query, run, *each) for each in told[:_ITEMS])
    return Movers(**heading(event_state), moves=list(filter(None, moves)))


def _move(
    query: JournalQuery, run: Run, game: str, ply: int, time: float, changes: dict[str, float]
) -> Move | None:
    row = query.last_row(query.stream(topics.GAMES, run, game))
    if row is None:
        return None
    latest = query.index.message(topics.GAMES, row.id)
    rows = query.by_ply([query.stream(topics.PRICES, run, game)]).get(ply)
    price = query.index.message(topics.PRICES, rows[0]) if rows else None
    return Move(
        time=time,
        game=game,
        ply=ply,
        white=latest.white.name,
        black=latest.black.name,
        move=numbered(latest.start_fen, ply, price.move) if price and price.move else None,
        result=price.result if price else "*",
        changes=[
            Change(team=team, change=change)
            for team, change in sorted(changes.items(), key=lambda each: -each[1])
        ],
    )
