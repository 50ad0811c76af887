"""One board at a glance: its position, players, clocks and odds."""

import json

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Play, Tier, topics
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.tournament.model import Board, Player, Result, Rules
from plyodds_dashboard.journal.index import Run
from plyodds_dashboard.journal.positions import BoardPosition
from plyodds_dashboard.views.document import Part
from plyodds_dashboard.views.event_state import EventState

_KEY_BOARDS = 5
_KEY_LEVERAGE = 0.005


class Seat(Part):
    """One side of a board: its player and clock."""

    name: str
    title: str | None
    rating: int | None
    team: str | None
    federation: str | None
    clock: float | None
    """Seconds left after the player's last move."""


class Card(Part):
    """One game in brief: its players, position, clocks and odds."""

    game: str
    board: int | None
    white: Seat
    black: Seat
    ply: int
    fen: str
    """The pieces, and the side to move."""
    last_move: str | None
    moved_at: float | None
    """The event time at which the clock of the side to move was started."""
    result: Result
    odds: Wdl | None
    """White, draw, Black; null for a finished game, whose `result` says it all."""
    tier: Tier
    flags: tuple[str, ...]
    leverage: float | None
    """The share of the title expected to change hands when the result is known."""
    key: bool
    """Whether it is one of the few boards that matter most."""


class CardBuilder:
    """The builder of one round's cards."""

    def __init__(self, event_state: EventState, number: int) -> None:
        self._event_state, self._query = event_state, event_state.query
        self.run: Run = event_state.source(number)
        self._leverage: dict[str, float] = {}
        if event_state.after is None and number == event_state.round:
            stream = self._query.stream(topics.FOCUS, event_state.run)
            if focus := self._query.latest(topics.FOCUS, stream):
                self._leverage = {each.game: each.leverage for each in focus.boards}
        first = sorted(self._leverage.items(), key=lambda each: -each[1])[:_KEY_BOARDS]
        self._key = {game for game, leverage in first if leverage >= _KEY_LEVERAGE}

    def card(self, game: str, board: Board | None = None) -> Card | None:
        """None if neither the broadcast nor the arbiters know of it."""
        query = self._query
        row = query.last_row(query.stream(topics.GAMES, self.run, game))
        relayed = query.index.message(topics.GAMES, row.id) if row else None
        if (players := relayed or board) is None:
            return None
        position, moved_at = BoardPosition(), None
        if row and row.chart_values:
            *fields, moved_at = json.loads(row.chart_values)
            position = BoardPosition(*fields)
        price = query.latest(topics.PRICES, query.stream(topics.PRICES, self.run, game))
        # The arbiters' word is the last.
        result = next((s.result for s in (board, relayed) if s and s.result != "*"), "*")
        running = result == "*"
        tier: Tier = "result"
        odds = None
        if running and price and price.result == "*":
            tier, odds = price.tier, (price.white, price.draw, price.black)
        elif running:
            tier, odds = "ratings", self._from_ratings(players)
        return Card(
            game=game,
            board=board.board if board else None,
            white=self._seat(players.white, position.white_clock),
            black=self._seat(players.black, position.black_clock),
            ply=position.ply,
            fen=position.fen,
            last_move=position.move,
            moved_at=moved_at,
            result=result,
            odds=odds,
            tier=tier,
            flags=price.flags if price else (),
            leverage=self._leverage.get(game) if running else None,
            key=running and game in self._key,
        )

    def _seat(self, player: Player, clock: float | None) -> Seat:
        team = self._event_state.teams.get(player.team or "")
        return Seat(
            name=player.name,
            title=player.title,
            rating=player.rating,
            team=player.team,
            federation=team.federation if team else None,
            clock=clock,
        )

    def _from_ratings(self, game: Play | Board) -> Wdl:
        field = self._event_state.field
        rules = (field and field.rules) or Rules()
        play = game if isinstance(game, Play) else Play(white=game.white, black=game.black)
        model = shipped_ratings().model.for_kind(rules.speed)
        return model.before_play(play.model_copy(update={"year": rules.year}))
