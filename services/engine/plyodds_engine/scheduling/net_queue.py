"""Which positions a network has still to see."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, islice

from plyodds_common.chess.board import certain_result
from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import Game
from plyodds_engine.lc0.planes import NetInput, PositionHistory


@dataclass(frozen=True)
class NetJob:
    """A game's newest position, to be shown to a network."""

    game: Game
    line: str
    position: NetInput


@dataclass
class _BoardState:
    history: PositionHistory | None = None
    seen: tuple[object, ...] = ()
    turn: int = -1  # when it last had one


class NetQueue:
    """The newest positions of the boards in focus that a network has not yet seen.

    Boards take turns, so that a slow search or a bad position holds none up for long.
    """

    def __init__(self) -> None:
        self._boards: dict[str, _BoardState] = {}
        self._turns = count()

    def due(self, in_focus: Sequence[Game], most: int) -> list[NetJob]:
        self._boards = {game.key: self._boards.get(game.key) or _BoardState() for game in in_focus}
        unseen = [game for game in in_focus if self._boards[game.key].seen != _state(game)]
        unseen.sort(key=lambda game: self._boards[game.key].turn)
        return list(islice(filter(None, map(self._job_for, unseen)), most))

    def finish(self, job: NetJob, failed: bool) -> None:
        if board := self._boards.get(job.game.key):
            board.turn = next(self._turns)
            board.seen = board.seen if failed else _state(job.game)

    def _job_for(self, game: Game) -> NetJob | None:
        """None for a finished or impossible position, which no engine may be shown."""
        board = self._boards[game.key]
        try:
            history = board.history = _caught_up(board.history, game)
        except ValueError:  # the Stockfish worker reports it
            history = None
        if history is None or certain_result(history.board):
            board.seen = _state(game)
            return None
        return NetJob(game, line_hashes(game.start_fen, game.moves)[-1], history.input())


def _state(game: Game) -> tuple[object, ...]:
    return game.feed, game.start_fen, game.moves, game.white.rating, game.black.rating


def _caught_up(history: PositionHistory | None, game: Game) -> PositionHistory:
    goes_on = history and (history.start_fen, *history.moves) == (
        game.start_fen,
        *game.moves[: len(history.moves)],
    )
    history = history if history and goes_on else PositionHistory(game.start_fen)
    for move in game.moves[len(history.moves) :]:
        history.push(move)
    return history
