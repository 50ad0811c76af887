"""One board at a glance: its position, players, clocks and odds."""

import json
from functools import cached_property

from plyodds_common.chess.time_control import GameKind
from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Focus, Leverage, Play, Tier, topics
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.tournament.model import Board, Player, Result
from plyodds_dashboard.journal.index import Run
from plyodds_dashboard.journal.positions import BoardPosition, move_number
from plyodds_dashboard.journal.query import JournalRow
from plyodds_dashboard.views.document import Part
from plyodds_dashboard.views.event_state import EventState
from plyodds_dashboard.views.labels import game_kind, game_label, stage_of
from plyodds_dashboard.views.race import p_wins

_KEY_BOARDS = 5
_KEY_LEVERAGE = 0.005
CONTENDER = 0.005  # the title odds from which a team is worth following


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
    """Its place in a match, or in a tie of individuals."""
    label: str
    """Such as Board 3, Armageddon, or Game 4, rapid."""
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
    as_of_move: int | None
    """If the odds are not yet of the position on the board, the move that they are of."""
    tier: Tier
    flags: tuple[str, ...]
    situation: str | None
    """In words, if a player must win or needs only a draw."""
    leverage: float | None
    """The share of the title expected to change hands when the result is known."""
    key: bool
    """Whether it is one of the few boards that matter most."""


def position_in(row: JournalRow | None) -> tuple[BoardPosition, float | None]:
    """The position in a row of `games`, and the event time of its last move."""
    if not (row and row.chart_values):
        return BoardPosition(), None
    *fields, moved_at = json.loads(row.chart_values)
    return BoardPosition(*fields), moved_at


class CardBuilder:
    """The builder of one round's cards."""

    def __init__(self, event_state: EventState, number: int) -> None:
        self._event_state, self._query = event_state, event_state.query
        self.run: Run = event_state.source(number)
        self.stage = stage_of(event_state, number)
        sheet = event_state.sheet(number)
        matches = sheet.matches if sheet else ()
        self.places = {board.game: (match, board) for match in matches for board in match.boards}
        self.focus: Focus | None = None
        if event_state.after is None and number == event_state.round:
            stream = self._query.stream(topics.FOCUS, event_state.run)
            self.focus = self._query.latest(topics.FOCUS, stream)
        self.leverages: dict[str, Leverage] = {
            each.game: each for each in (self.focus.boards if self.focus else ())
        }

    def card(self, game: str) -> Card | None:
        """None if neither the broadcast nor the arbiters know of it."""
        query, rules = self._query, self._event_state.rules
        match, board = self.places.get(game, (None, None))
        row = query.last_row(query.stream(topics.GAMES, self.run, game))
        relayed = query.index.message(topics.GAMES, row.id) if row else None
        if (players := relayed or board) is None:
            return None
        position, moved_at = position_in(row)
        price = query.latest(topics.PRICES, query.stream(topics.PRICES, self.run, game))
        # The arbiters' word is the last.
        result = next((s.result for s in (board, relayed) if s and s.result != "*"), "*")
        running, label = result == "*", f"Game {game}"
        kind: GameKind = rules.speed
        if match and board:
            label = game_label(rules, self.stage, match, board)
            kind = game_kind(rules, self.stage, match, board)
        context = relayed.context if relayed else None
        tier: Tier = "result"
        odds, priced_ply = None, position.ply
        if running and price and price.result == "*":
            tier, odds, priced_ply = price.tier, price.odds, price.ply
        elif running:
            tier, priced_ply = "ratings", 0
            odds = (context and context.odds) or self._from_ratings(players, kind)
        situation = context.stakes.reason if context and context.stakes else None
        if kind == "armageddon":
            situation = "a draw wins for Black"
        behind = priced_ply < position.ply
        leverage = self.leverages.get(game) if running else None
        return Card(
            game=game,
            board=board.board if board else None,
            label=label,
            white=self._seat(players.white, position.white_clock),
            black=self._seat(players.black, position.black_clock),
            ply=position.ply,
            fen=position.fen,
            last_move=position.move,
            moved_at=moved_at,
            result=result,
            odds=odds,
            as_of_move=move_number(relayed.start_fen, priced_ply) if relayed and behind else None,
            tier=tier,
            flags=price.flags if price else (),
            situation=situation if running else None,
            leverage=leverage.leverage if leverage else None,
            key=running and game in self._key,
        )

    @cached_property
    def _key(self) -> set[str]:
        """Between two sides with no chance, a leverage is mostly the simulation's noise."""
        if self._event_state.rules.is_match:  # its only board needs no star
            return set()
        odds = p_wins(self._event_state.forecast)
        alive = {team for team, p_win in odds.items() if p_win >= CONTENDER}
        games = [
            each.game
            for each in sorted(self.leverages.values(), key=lambda each: -each.leverage)
            if each.leverage >= _KEY_LEVERAGE
            and (place := self.places.get(each.game))
            and alive & {place[0].white, place[0].black}
        ]
        return set(games[:_KEY_BOARDS])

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

    def _from_ratings(self, game: Play | Board, kind: GameKind) -> Wdl:
        play = game if isinstance(game, Play) else Play(white=game.white, black=game.black)
        model = shipped_ratings().model.for_kind(kind)
        return model.before_play(play.model_copy(update={"year": self._event_state.rules.year}))
