"""Which position to probe next: every game's newest, and then those that were skipped.

A game waits in line once however often it moves, so the wait for a fresh price is never more
than one probe per board.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import chess

from plyodds_common.chess.board import certain_result, play, start_board
from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import Game

MOST_GAMES = 4096
_MOST_TRIES = 3  # a position that keeps killing sound engines is left at the ratings tier
_IN_FOCUS_IN_A_ROW = 64  # then another board gets a turn


@dataclass(frozen=True)
class Job:
    game: Game
    ply: int
    line: str
    over: bool  # by the rules, so that no engine is needed


@dataclass
class _GameState:
    game: Game
    board: chess.Board
    lines: list[str] = field(default_factory=list)
    over: list[bool] = field(default_factory=list)
    waiting: set[int] = field(default_factory=set)
    in_hand: set[int] = field(default_factory=set)
    failed: set[int] = field(default_factory=set)
    tries: Counter[int] = field(default_factory=Counter)


class ProbeQueue:
    def __init__(
        self, place: Callable[[Game], int | None] = lambda _: None, most_games: int = MOST_GAMES
    ) -> None:
        """`place` ranks the boards in focus."""
        self._place, self._most_games = place, most_games
        self._games: dict[str, _GameState] = {}  # least lately changed first
        # Ordered sets of game keys, longest waiting first.
        self._moved: dict[str, None] = {}
        self._gapped: dict[str, None] = {}
        self._favoured = 0
        self.size = 0

    @property
    def boards_waiting(self) -> int:
        return len(self._moved)

    @property
    def has_failures(self) -> bool:
        return any(followed.failed for followed in self._games.values())

    def has_room_for(self, game: Game) -> bool:
        return game.key in self._games or len(self._gapped) < self._most_games

    def knows(self, game: Game) -> bool:
        known = self._games.get(game.key)
        return known is not None and known.game.feed == game.feed

    def add(self, game: Game, done: frozenset[str] = frozenset()) -> bool:
        """Follow a game. False for an old state of it; ValueError on an illegal move."""
        known = self._games.get(game.key)
        if known and game.revision < known.game.revision:
            return False
        lines, owed = line_hashes(game.start_fen, game.moves), len(known.waiting) if known else 0
        goes_on = known and self.knows(game) and lines[: len(known.lines)] == known.lines
        followed = known if known and goes_on else _GameState(game, start_board(game.start_fen))
        if known and self.knows(game) and not goes_on:  # corrected: the old line's work is dropped
            unsent = known.waiting | known.in_hand | known.failed
            done |= {line for ply, line in enumerate(known.lines) if ply not in unsent}
        _extend(followed, game, lines, done)
        self._games.pop(game.key, None)
        self._games[game.key] = followed
        self.size += len(followed.waiting) - owed
        self._line_up(followed)
        self._drop_if_done(followed)
        self._forget_oldest()
        return True

    def take(self) -> Job | None:
        if not self._gapped:
            return None
        followed = self._games[self._next_board()]
        key, newest = followed.game.key, len(followed.lines) - 1
        ply = newest if newest in followed.waiting else min(followed.waiting)
        followed.waiting.remove(ply)
        followed.in_hand.add(ply)
        self.size -= 1
        self._moved.pop(key, None)
        self._line_up(followed)
        return Job(followed.game, ply, followed.lines[ply], followed.over[ply])

    def finish(self, job: Job, failed: bool = False) -> None:
        followed = self._games.get(job.game.key)
        if followed is None or followed.lines[job.ply : job.ply + 1] != [job.line]:
            return
        followed.in_hand.discard(job.ply)
        followed.tries[job.ply] += failed
        if failed and followed.tries[job.ply] < _MOST_TRIES:
            followed.failed.add(job.ply)
        self._drop_if_done(followed)

    def retry_failures(self) -> None:
        for followed in self._games.values():
            self.size += len(followed.failed - followed.waiting)
            followed.waiting |= followed.failed
            followed.failed = set()
            self._line_up(followed)

    def start_over(self) -> list[Game]:
        """Queue every ply of every game again, and return those games."""
        for followed in self._games.values():
            self.size -= len(followed.waiting)
            followed.waiting = set(range(len(followed.lines)))
            self.size += len(followed.waiting)
            self._line_up(followed)
        return [followed.game for followed in self._games.values()]

    def is_under_way(self, game: Game) -> bool:
        """Whether it has begun, and the rules have not ended it."""
        followed = self._games.get(game.key)
        return followed is not None and bool(followed.game.moves) and not followed.over[-1]

    def owes(self, game: Game) -> bool:
        followed = self._games.get(game.key)
        return followed is not None and bool(followed.waiting or followed.in_hand)

    def _next_board(self) -> str:
        queue = self._moved or self._gapped
        places = ((self._place(self._games[key].game), key) for key in queue)
        best = min(((place, key) for place, key in places if place is not None), default=None)
        self._favoured = self._favoured + 1 if best and self._favoured < _IN_FOCUS_IN_A_ROW else 0
        return best[1] if best and self._favoured else next(iter(queue))

    def _line_up(self, followed: _GameState) -> None:
        key, newest = followed.game.key, len(followed.lines) - 1
        for queue, waits in (
            (self._moved, newest in followed.waiting),
            (self._gapped, bool(followed.waiting)),
        ):
            if waits:
                queue[key] = None
            else:
                queue.pop(key, None)

    def _drop_if_done(self, followed: _GameState) -> None:
        if followed.game.result != "*" and not (self.owes(followed.game) or followed.failed):
            del self._games[followed.game.key]

    def _forget_oldest(self) -> None:
        if len(self._games) > self._most_games:
            idle = (key for key, followed in self._games.items() if not self.owes(followed.game))
            self._games.pop(next(idle, ""), None)


def _extend(followed: _GameState, game: Game, lines: list[str], done: frozenset[str]) -> None:
    """All or nothing."""
    known, board, over = len(followed.lines), followed.board, []
    try:
        for ply in range(known, len(lines)):
            if ply:
                play(board, game.moves[ply - 1])
            over.append(certain_result(board) is not None)
    except ValueError:
        while len(board.move_stack) > max(known - 1, 0):
            board.pop()
        raise
    followed.game, followed.lines = game, lines
    followed.over += over
    followed.waiting |= {ply for ply in range(known, len(lines)) if lines[ply] not in done}
