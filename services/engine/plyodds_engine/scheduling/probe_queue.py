"""Which position to probe next: every game's newest, and then those that were skipped.

A game waits in line once however often it moves, so the wait for a fresh price is never more
than one probe per board.
"""

from collections import Counter
from collections.abc import Callable, Container
from dataclasses import dataclass, field

import chess

from plyodds_common.chess.board import certain_result, play, start_board
from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import Game

MOST_GAMES = 4096
_MOST_TRIES = 3  # a position that keeps killing sound engines is left at the ratings tier


@dataclass(frozen=True)
class ProbeJob:
    """One position of a game, to be probed."""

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
    in_progress: set[int] = field(default_factory=set)
    failed: set[int] = field(default_factory=set)
    tries: Counter[int] = field(default_factory=Counter)
    served_at: int = 0  # which job its newest position last was


class ProbeQueue:
    """The positions that have yet to be probed, in the order in which they should be."""

    def __init__(
        self, place: Callable[[Game], int | None] = lambda _: None, most_games: int = MOST_GAMES
    ) -> None:
        """`place` ranks the boards in focus."""
        self._place, self._most_games = place, most_games
        self._games: dict[str, _GameState] = {}  # least lately changed first
        # By game key, longest waiting first: how many jobs had been taken when it began to wait.
        self._moved: dict[str, int] = {}
        self._unfinished: dict[str, int] = {}
        self._taken = 0
        self.size = 0

    @property
    def boards_waiting(self) -> int:
        return len(self._moved)

    @property
    def has_failures(self) -> bool:
        return any(state.failed for state in self._games.values())

    def has_room_for(self, game: Game) -> bool:
        return game.key in self._games or len(self._unfinished) < self._most_games

    def knows(self, game: Game) -> bool:
        known = self._games.get(game.key)
        return known is not None and known.game.feed == game.feed

    def add(self, game: Game, done: frozenset[str] = frozenset()) -> bool:
        """Follow a game. False for an old state of it; ValueError on an illegal move."""
        known = self._games.get(game.key)
        if known and game.revision < known.game.revision:
            return False
        lines, waiting_before = (
            line_hashes(game.start_fen, game.moves),
            len(known.waiting) if known else 0,
        )
        goes_on = known and self.knows(game) and lines[: len(known.lines)] == known.lines
        state = known if known and goes_on else _GameState(game, start_board(game.start_fen))
        if known and self.knows(game) and not goes_on:  # corrected: the old line's work is dropped
            unsent = known.waiting | known.in_progress | known.failed
            done |= {line for ply, line in enumerate(known.lines) if ply not in unsent}
        _extend(state, game, lines, done)
        self._games.pop(game.key, None)
        self._games[game.key] = state
        self.size += len(state.waiting) - waiting_before
        self._requeue(state)
        self._drop_if_done(state)
        self._forget_oldest()
        return True

    def take(self) -> ProbeJob | None:
        if not self._unfinished:
            return None
        state = self._games[self._next_board()]
        key, newest = state.game.key, len(state.lines) - 1
        ply = newest if newest in state.waiting else min(state.waiting)
        state.waiting.remove(ply)
        state.in_progress.add(ply)
        self.size -= 1
        self._taken += 1
        if ply == newest:
            state.served_at = self._taken
        self._moved.pop(key, None)
        self._requeue(state)
        return ProbeJob(state.game, ply, state.lines[ply], state.over[ply])

    def finish(self, job: ProbeJob, failed: bool = False) -> None:
        state = self._games.get(job.game.key)
        if state is None or state.lines[job.ply : job.ply + 1] != [job.line]:
            return
        state.in_progress.discard(job.ply)
        state.tries[job.ply] += failed
        if failed and state.tries[job.ply] < _MOST_TRIES:
            state.failed.add(job.ply)
        self._drop_if_done(state)

    def retry_failures(self) -> None:
        for state in self._games.values():
            self.size += len(state.failed - state.waiting)
            state.waiting |= state.failed
            state.failed = set()
            self._requeue(state)

    def start_over(self) -> list[Game]:
        """Queue every ply of every game again, and return those games."""
        for state in self._games.values():
            self.size -= len(state.waiting)
            state.waiting = set(range(len(state.lines)))
            self.size += len(state.waiting)
            self._requeue(state)
        return [state.game for state in self._games.values()]

    def forget_idle(self, but: Container[str]) -> None:
        """Those games that need no work, unless their keys are listed."""
        kept = (s for key, s in self._games.items() if key in but or self.has_work_for(s.game))
        self._games = {state.game.key: state for state in kept}

    def is_under_way(self, game: Game) -> bool:
        """Whether it has begun, and the rules have not ended it."""
        state = self._games.get(game.key)
        return state is not None and bool(state.game.moves) and not state.over[-1]

    def has_work_for(self, game: Game) -> bool:
        state = self._games.get(game.key)
        return state is not None and bool(state.waiting or state.in_progress)

    def _next_board(self) -> str:
        """A board in focus goes ahead of the one that has waited longest, but only once."""
        queue = self._moved or self._unfinished
        first, since = next(iter(queue.items()))
        states = (self._games[key] for key in queue)
        ahead = (each.game for each in states if each.served_at <= since or not self._moved)
        places = ((self._place(game), game.key) for game in ahead)
        return min(((at, key) for at, key in places if at is not None), default=(0, first))[1]

    def _requeue(self, state: _GameState) -> None:
        key, newest = state.game.key, len(state.lines) - 1
        for queue, waits in (
            (self._moved, newest in state.waiting),
            (self._unfinished, bool(state.waiting)),
        ):
            if waits:
                queue.setdefault(key, self._taken)
            else:
                queue.pop(key, None)

    def _drop_if_done(self, state: _GameState) -> None:
        if state.game.result != "*" and not (self.has_work_for(state.game) or state.failed):
            del self._games[state.game.key]

    def _forget_oldest(self) -> None:
        if len(self._games) > self._most_games:
            idle = (key for key, state in self._games.items() if not self.has_work_for(state.game))
            self._games.pop(next(idle, ""), None)


def _extend(state: _GameState, game: Game, lines: list[str], done: frozenset[str]) -> None:
    """All or nothing."""
    known, board, over = len(state.lines), state.board, []
    try:
        for ply in range(known, len(lines)):
            if ply:
                play(board, game.moves[ply - 1])
            over.append(certain_result(board) is not None)
    except ValueError:
        while len(board.move_stack) > max(known - 1, 0):
            board.pop()
        raise
    state.game, state.lines = game, lines
    state.over += over
    state.waiting |= {ply for ply in range(known, len(lines)) if lines[ply] not in done}
