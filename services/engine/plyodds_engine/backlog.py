"""Which position to probe next: every game's newest, and then those that were skipped."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import chess

from plyodds_common.board_state import certain_result, play, start_board
from plyodds_common.events import PROBE_NODES, Game
from plyodds_common.lines import line_hashes


@dataclass(frozen=True)
class Job:
    game: Game
    ply: int
    line: str
    over: bool  # by the rules, so that no engine is needed
    nodes: int = PROBE_NODES


@dataclass
class _Followed:
    game: Game
    board: chess.Board
    lines: list[str] = field(default_factory=list)
    over: list[bool] = field(default_factory=list)
    waiting: set[int] = field(default_factory=set)
    in_hand: int = 0


class Backlog:
    def __init__(self) -> None:
        self._games: dict[str, _Followed] = {}
        # Ordered sets of game keys, longest waiting first.
        self._moved: dict[str, None] = {}
        self._gapped: dict[str, None] = {}
        self.size = 0

    def knows(self, game: Game) -> bool:
        known = self._games.get(game.key)
        return known is not None and known.game.feed == game.feed

    def add(self, game: Game, done: frozenset[str] = frozenset()) -> None:
        """Follow a game, or its new state. Raises ValueError on an illegal move."""
        known = self._games.get(game.key)
        if known and game.revision < known.game.revision:
            return
        lines = line_hashes(game.start_fen, game.moves)
        if not (known and self.knows(game) and lines[: len(known.lines)] == known.lines):
            # New, or corrected: work on the old line is dropped.
            followed = _Followed(game, start_board(game.start_fen))
        else:
            followed = known
        _extend(followed, game, lines, done)
        self._games[game.key] = followed
        if len(lines) - 1 in followed.waiting:
            self._moved[game.key] = None
        if followed.waiting:
            self._gapped[game.key] = None
        self.size = sum(len(self._games[key].waiting) for key in self._gapped)

    def take(self) -> Job | None:
        while self._moved or self._gapped:
            key = next(iter(self._moved or self._gapped))
            followed = self._games[key]
            newest = len(followed.lines) - 1
            ply = newest if newest in followed.waiting else min(followed.waiting, default=None)
            self._moved.pop(key, None)
            if len(followed.waiting) <= 1:
                self._gapped.pop(key, None)
            if ply is not None:
                followed.waiting.remove(ply)
                followed.in_hand += 1
                self.size -= 1
                return Job(followed.game, ply, followed.lines[ply], followed.over[ply])
        return None

    def finish(self, job: Job) -> None:
        followed = self._games[job.game.key]
        followed.in_hand = max(followed.in_hand - 1, 0)

    def newest_positions(self) -> Iterator[Job]:
        """Of the running games that are fully probed."""
        for followed in self._games.values():
            game, ply = followed.game, len(followed.lines) - 1
            if ply > 0 and game.result == "*" and not (followed.over[ply] or self.owes(game)):
                yield Job(game, ply, followed.lines[ply], over=False)

    def owes(self, game: Game) -> bool:
        followed = self._games[game.key]
        return bool(followed.waiting or followed.in_hand)


def _extend(followed: _Followed, game: Game, lines: list[str], done: frozenset[str]) -> None:
    followed.game = game
    for ply in range(len(followed.lines), len(lines)):
        if ply:
            play(followed.board, game.moves[ply - 1])
        followed.lines.append(lines[ply])
        followed.over.append(certain_result(followed.board) is not None)
        if lines[ply] not in done:
            followed.waiting.add(ply)
