"""Which positions a network has still to see."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, islice

from plyodds_common.chess.board import certain_result
from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import Game
from plyodds_engine.lc0.planes import NetInput, Trail


@dataclass(frozen=True)
class NetJob:
    """A game's newest position."""

    game: Game
    line: str
    position: NetInput


@dataclass
class _Board:
    trail: Trail | None = None
    seen: tuple[object, ...] = ()
    turn: int = -1  # when it last had one


class NetQueue:
    """Boards take turns, so that a slow search or a bad position holds none up for long."""

    def __init__(self) -> None:
        self._boards: dict[str, _Board] = {}
        self._turns = count()

    def due(self, in_focus: Sequence[Game], most: int) -> list[NetJob]:
        self._boards = {game.key: self._boards.get(game.key) or _Board() for game in in_focus}
        unseen = [game for game in in_focus if self._boards[game.key].seen != _state(game)]
        unseen.sort(key=lambda game: self._boards[game.key].turn)
        return list(islice(filter(None, map(self._look, unseen)), most))

    def finish(self, look: NetJob, failed: bool) -> None:
        if board := self._boards.get(look.game.key):
            board.turn = next(self._turns)
            board.seen = board.seen if failed else _state(look.game)

    def _look(self, game: Game) -> NetJob | None:
        """None for a finished or impossible position, which no engine may be shown."""
        board = self._boards[game.key]
        try:
            trail = board.trail = _caught_up(board.trail, game)
        except ValueError:  # the Stockfish worker reports it
            trail = None
        if trail is None or certain_result(trail.board):
            board.seen = _state(game)
            return None
        return NetJob(game, line_hashes(game.start_fen, game.moves)[-1], trail.input())


def _state(game: Game) -> tuple[object, ...]:
    return game.feed, game.start_fen, game.moves, game.white.rating, game.black.rating


def _caught_up(trail: Trail | None, game: Game) -> Trail:
    goes_on = trail and (trail.start_fen, *trail.moves) == (
        game.start_fen,
        *game.moves[: len(trail.moves)],
    )
    trail = trail if trail and goes_on else Trail(game.start_fen)
    for move in game.moves[len(trail.moves) :]:
        trail.push(move)
    return trail
