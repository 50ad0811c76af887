"""Which boards are in focus, and so get the network and the spare time."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from plyodds_common.chess.names import fold
from plyodds_common.messages import ORPHANED, Focus, Game, Message, Request, Status
from plyodds_common.messages.ordering import LatestFeeds

# These two keep the choice from flapping with each simulation's noise.
_LEVERAGE_TO_DISPLACE = 2  # a board gives way only to one with this many times its leverage
_HALF_LIFE = timedelta(minutes=10)  # of a leverage that has since fallen
_NEGLIGIBLE = 1e-7


@dataclass
class _EventState:
    paced: bool = False
    running: dict[str, Game] = field(default_factory=dict)
    over: set[str] = field(default_factory=set)
    leverage: dict[str, float] = field(default_factory=dict)
    leverage_at: datetime | None = None
    places: dict[str, int] = field(default_factory=dict)
    stale: bool = True


class FocusSelector:
    """Chooses the boards in focus: watched ones, then by leverage on the title, then by rating.

    Leverage is known for every board, so workers that share an event agree on the choice.
    """

    def __init__(self, boards: int, watched: Sequence[str] = ()) -> None:
        self._boards, self._always_watched = boards, set(map(fold, watched))
        self._watched: dict[str, set[str]] = {}  # by event
        self._events = LatestFeeds[_EventState]()

    def on_status(self, status: Status) -> None:
        if event := self._event(status):
            event.paced = status.paced

    def on_game(self, game: Game) -> None:
        if not (event := self._event(game)):
            return
        known = event.running.get(game.game)
        over = game.result != "*" or ORPHANED in game.flags
        if over:
            event.running.pop(game.game, None)
            event.over.add(game.game)
        else:
            event.running[game.game] = game
            event.over.discard(game.game)
        event.stale |= known is None or over

    def keep(self, keys: Container[str]) -> None:
        """Forget the other games. Another worker follows them, and we would never see them end."""
        for event in self._events.values():
            event.running = {name: game for name, game in event.running.items() if game.key in keys}
            event.stale = True

    def on_focus(self, focus: Focus) -> None:
        if not (event := self._event(focus)):
            return
        elapsed = max(focus.event_time - (event.leverage_at or focus.event_time), timedelta())
        kept = 0.5 ** (elapsed / _HALF_LIFE)
        leverage = {game: kept * each for game, each in event.leverage.items()}
        for board in focus.boards:
            leverage[board.game] = max(board.leverage, leverage.get(board.game, 0))
        event.leverage = {game: each for game, each in leverage.items() if each > _NEGLIGIBLE}
        event.leverage_at, event.stale = focus.event_time, True

    def on_request(self, request: Request) -> None:
        if request.watch is not None:
            self._watched[request.event] = set(map(fold, request.watch))
            if event := self._events.get(request.event):
                event.stale = True

    def place(self, game: Game) -> int | None:
        """0 for the board that matters most; None for one that is not in focus."""
        event = self._events.of(game.event, game)
        return self._places(game.event, event).get(game.game) if event else None

    def with_spare_time(self) -> list[Game]:
        """Our running games in focus, best first. An unpaced replay has no time to spare."""
        found = [
            (place, event.running[game])
            for name, event in self._events.items()
            if event.paced
            for game, place in self._places(name, event).items()
            if game in event.running
        ]
        return [game for _, game in sorted(found, key=lambda each: each[0])]

    def _event(self, message: Message) -> _EventState | None:
        """None for a message of a feed that has been replaced."""
        if self._events.is_new(message.event, message):
            self._events.start(message.event, message.feed, _EventState())
        return self._events.of(message.event, message)

    def _places(self, name: str, event: _EventState) -> dict[str, int]:
        if not event.stale:
            return event.places
        watched = self._always_watched | self._watched.get(name, set())

        def priority(game: str) -> tuple[bool, float, int, str]:
            known = event.running.get(game)
            players = (known.white, known.black) if known else ()
            names = (game, *(player.name for player in players))
            return (
                not (watched and watched.intersection(map(fold, names))),
                -event.leverage.get(game, 0)
                * (_LEVERAGE_TO_DISPLACE if game in event.places else 1),
                -sum(player.rating or 0 for player in players),
                game,
            )

        ranked = sorted(map(priority, (event.running.keys() | event.leverage.keys()) - event.over))
        count = max(self._boards, sum(not each[0] for each in ranked))
        event.places = {each[-1]: place for place, each in enumerate(ranked[:count])}
        event.stale = False
        return event.places
