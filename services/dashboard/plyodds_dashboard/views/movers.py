"""What moved the title odds in a round: the games, and the single moves."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from plyodds_common.messages import Game, Price, State, topics
from plyodds_common.tournament.model import Result
from plyodds_dashboard.journal.positions import numbered
from plyodds_dashboard.journal.query import MoverRow
from plyodds_dashboard.views.document import Document, Part, heading
from plyodds_dashboard.views.event_state import EventState

_LATEST = 30
_BIGGEST = 8
WORTH_TELLING = 0.005
_PLIES_IN_A_FORECAST = 8  # at most, as far as finding the cause of a change goes


class Change(Part):
    """A change in one team's title odds."""

    team: str
    change: float


class GameSwing(Part):
    """What one game has done to the title odds, all its moves together."""

    game: str
    white: str
    black: str
    white_team: str | None
    """Null unless teams play."""
    black_team: str | None
    result: Result
    changes: list[Change]
    """In P(win), largest gain first."""


class Move(GameSwing):
    """A move that changed the title odds. Its `result` is * unless the game ended there."""

    time: float
    ply: int
    move: str | None
    """Numbered, as 23... Nf6."""


class Movers(Document):
    """The games and moves of one round that changed the title odds."""

    round: int
    priced: bool
    """False if only the round's results are known."""
    moves: list[Move]
    """The latest, newest first."""
    biggest: list[Move]
    """Of the whole round, largest first."""
    games: list[GameSwing]
    """Largest first."""


def movers(event_state: EventState) -> Movers:
    number = State.parse(event_state.forecast.state).round if event_state.forecast else 0
    reader = MoverReader(event_state, number)
    by_ply: dict[tuple[str, int], list[MoverRow]] = defaultdict(list)
    by_game: dict[str, list[MoverRow]] = defaultdict(list)
    for row in reader.rows:
        by_ply[row.game, row.ply].append(row)
        by_game[row.game].append(row)
    plies = _worth_telling(by_ply.values())
    latest = sorted(plies, key=lambda rows: -rows[0].event_time)[:_LATEST]
    return Movers(
        **heading(event_state),
        round=number,
        priced=reader.priced,
        moves=list(filter(None, map(reader.move, latest))),
        biggest=list(filter(None, map(reader.move, plies[:_BIGGEST]))),
        games=list(filter(None, map(reader.swing, _worth_telling(by_game.values())[:_BIGGEST]))),
    )


def changes(rows: Iterable[MoverRow]) -> list[Change]:
    """Summed by team, largest gain first."""
    ranked = sorted(_totals(rows).items(), key=lambda each: -each[1])
    return [Change(team=team, change=change) for team, change in ranked]


def _totals(rows: Iterable[MoverRow]) -> dict[str, float]:
    totals: dict[str, float] = defaultdict(float)
    for row in rows:
        totals[row.team] += row.change
    return totals


def _worth_telling(groups: Iterable[list[MoverRow]]) -> list[list[MoverRow]]:
    """Largest first."""
    sized = [(max(map(abs, _totals(rows).values())), rows) for rows in groups]
    sized.sort(key=lambda each: -each[0])
    return [rows for size, rows in sized if size >= WORTH_TELLING]


class MoverReader:
    """The reader of what one round's moves did to the title odds, in one game or all."""

    def __init__(self, event_state: EventState, number: int, game: str | None = None) -> None:
        self._query, self._run = event_state.query, event_state.source(number)
        self._has_teams = event_state.rules.has_teams
        # The forecast that closes a round has its last moves and results.
        during, after = (
            self._query.stream(topics.FORECASTS, self._run, str(State(number, live)))
            for live in (True, False)
        )
        self.priced = during is not None
        self.rows = self._query.movers(during, game) + self._query.movers(after, game)

    def cause(self, game: str, ply: int) -> Price | None:
        """The price of the move that made the change which is booked at `ply`.

        One forecast may take in several quick moves, and books them all at the last.
        """
        query = self._query
        booked = (row.ply for row in self.rows if row.game == game and row.ply < ply)
        since = max((*booked, ply - _PLIES_IN_A_FORECAST))
        rows = query.by_ply([query.stream(topics.PRICES, self._run, game)])
        plies = (each for each in range(since, ply + 1) if each in rows)
        prices = [query.index.message(topics.PRICES, rows[each][0]) for each in plies]
        steps = [(abs(b.odds.score - a.odds.score), b.ply, b) for a, b in pairwise(prices)]
        return max(steps)[-1] if steps else next(iter(prices), None)

    def swing(self, rows: list[MoverRow]) -> GameSwing | None:
        if (game := self._game(rows[0].game)) is None:
            return None
        return GameSwing(
            game=game.game,
            white=game.white.name,
            black=game.black.name,
            white_team=game.white.team if self._has_teams else None,
            black_team=game.black.team if self._has_teams else None,
            result=game.result,
            changes=changes(rows),
        )

    def move(self, rows: list[MoverRow]) -> Move | None:
        _, name, ply, *_ = rows[0]
        game, swing = self._game(name), self.swing(rows)
        if not (game and swing):
            return None
        price = self.cause(name, ply)
        ply = price.ply if price else ply
        return Move(
            **dict(swing, result=price.result if price else "*"),
            time=max(row.event_time for row in rows),
            ply=ply,
            move=numbered(game.start_fen, ply, price.move) if price and price.move else None,
        )

    def _game(self, name: str) -> Game | None:
        return self._query.latest(topics.GAMES, self._query.stream(topics.GAMES, self._run, name))
