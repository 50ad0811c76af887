"""Each game's position beside its current price, to tell whether the one is of the other."""

from dataclasses import dataclass
from datetime import datetime

from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import ORPHANED, Game, PositionId, Price
from plyodds_common.messages.ordering import replaces
from plyodds_common.messages.pricing import START

_FEW_PLIES = 3  # as quick replies can come between one forecast and the next
_LINES_KEPT = 8


@dataclass(frozen=True, slots=True)
class Lag:
    """How a price or a forecast trails a game."""

    since: datetime
    slight: bool  # by the last few moves or the result, and not by more or by a correction


@dataclass(frozen=True, slots=True)
class _Board:
    position: PositionId
    lines_before: tuple[str, ...]  # the few that led to it
    since: datetime
    left_at: dict[str, datetime]  # by line, for the last few positions


class GamePrices:
    """What is known of each game from its messages, its prices and the heartbeats.

    They come on different partitions, so any of them may be ahead.
    """

    def __init__(self) -> None:
        self.prices: dict[str, Price] = {}  # by game, as are the rest
        self._boards: dict[str, _Board] = {}
        self._revisions: dict[str, int] = {}
        self._awaited: dict[str, tuple[int, datetime]] = {}  # a revision, and when we heard of it
        self._unpriced: dict[str, datetime] = {}  # longest first

    @property
    def unpriced_since(self) -> datetime | None:
        """When the game that has waited longest for a price began to wait."""
        return next(iter(self._unpriced.values()), None)

    @property
    def awaited(self) -> dict[str, int]:
        """By game: a revision that we have heard of, and not yet had."""
        return {game: revision for game, (revision, _) in self._awaited.items()}

    def take_game(self, game: Game) -> bool:
        """False if it is an old revision."""
        name = game.game
        if game.revision <= self._revisions.get(name, -1):
            return False
        self._revisions[name] = game.revision
        self._stop_awaiting(name, game.revision)
        known = self._boards.pop(name, None)
        if ORPHANED not in game.flags:
            *before, line = line_hashes(game.start_fen, game.moves)[-_FEW_PLIES - 1 :]
            position = PositionId(ply=len(game.moves), line=line, result=game.result)
            self._boards[name] = _moved(known, position, tuple(before), game.produced_at)
        self._note_if_unpriced(name)
        return True

    def take_price(self, price: Price) -> bool:
        """False if it is not its game's current price."""
        if not replaces(price, self.prices.get(price.game)):
            return False
        self.prices[price.game] = price
        if price.game in self._revisions:
            self.expect(price.game, price.revision, price.produced_at)
        else:  # it ended before we began
            self._stop_awaiting(price.game, price.revision)
        self._note_if_unpriced(price.game)
        return True

    def expect(self, game: str, revision: int, at: datetime) -> None:
        """Note that such a revision exists. Until it comes, the game's position is unknown."""
        price = self.prices.get(game)
        if revision > self._revisions.get(game, price.revision if price else -1):
            earlier, since = self._awaited.get(game, (revision, at))
            self._awaited[game] = max(earlier, revision), since

    def lag(self, game: str, seen: PositionId | Price | None = None) -> Lag | None:
        """None if `seen`, or else the game's price, is of the position on the board."""
        board, price = self._boards.get(game), self.prices.get(game)
        seen = seen or price or START
        awaited = self._awaited.get(game, (0, None))[1]
        if board and not _same(seen, board.position):
            first_move = (seen.ply, board.position.ply) == (0, 1)
            before = seen.line in board.lines_before and seen.line in board.left_at
            slight = first_move or before or seen.line == board.position.line
            since = board.left_at.get(seen.line, board.since)
            return Lag(min(since, awaited or since), slight)
        return Lag(awaited, True) if awaited else None

    def _stop_awaiting(self, game: str, revision: int) -> None:
        if revision >= self._awaited.get(game, (0,))[0]:
            self._awaited.pop(game, None)

    def _note_if_unpriced(self, game: str) -> None:
        board, price = self._boards.get(game), self.prices.get(game)
        if board and not (price and _same(price, board.position)):
            self._unpriced.setdefault(game, board.since)
        else:
            self._unpriced.pop(game, None)


def _moved(
    known: _Board | None, position: PositionId, before: tuple[str, ...], at: datetime
) -> _Board:
    if known and known.position == position:
        return known
    left = [*known.left_at.items(), (known.position.line, at)] if known else []
    return _Board(position, before, at, dict(left[-_LINES_KEPT:]))


def _same(one: PositionId | Price, other: PositionId) -> bool:
    """Before the first move and after the result, the odds do not depend on the line."""
    any_line = one.result != "*" or one.ply == other.ply == 0
    return one.result == other.result and (any_line or one.line == other.line)
