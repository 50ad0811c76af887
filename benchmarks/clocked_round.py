"""A round of 400 boards with real clocks, assembled from past games that all start at once."""

import random
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from plyodds_common.messages import Game, Play, Stamp
from plyodds_ingest.replay.move_times import move_times
from plyodds_lab.data.games import classical_games, pgn_files

BOARDS = 400
_STARTED_WITHIN_SECONDS = 60  # arbiters start the clocks by hand


def stamp(event: str = "benchmark") -> Stamp:
    now = datetime.now(UTC)
    return Stamp(event=event, feed=0, origin="replay", event_time=now, observed_at=now)


@dataclass(frozen=True)
class Board:
    id: str
    play: Play
    times: list[float]  # of each move, in seconds from the start of the round

    def ply_at(self, seconds: float) -> int:
        return bisect_right(self.times, seconds)

    def game(self, ply: int) -> Game:
        so_far = {"moves": self.play.moves[:ply], "clocks": self.play.clocks[:ply]}
        return Game(**stamp(), **dict(self.play) | so_far, game=self.id, round=1, revision=ply)


def assemble(folder: Path, count: int = BOARDS) -> list[Board]:
    dice = random.Random(0)
    files = pgn_files([folder])
    games = [
        game for path in dice.sample(files, len(files) // 4 or 1) for game in classical_games(path)
    ]
    plays = (game.parse().play for game in dice.sample(games, len(games)))
    return list(islice(timed_boards(plays, _STARTED_WITHIN_SECONDS, dice), count))


def timed_boards(
    plays: Iterable[Play], started_within: float, dice: random.Random | None = None
) -> Iterator[Board]:
    """Of those that have every clock."""
    dice = dice or random.Random(0)
    timed = (p for p in plays if len(p.moves) > 20 and all(p.clocks[:-1]) and not p.start_fen)
    for number, play in enumerate(timed, start=1):
        start = dice.uniform(0, started_within)
        # Clocks show whole seconds, which would bunch the moves.
        times = sorted(start + at + dice.random() for at in move_times(play))
        yield Board(str(number), play, times)


def moves_between(
    boards: Sequence[Board], start: float, end: float
) -> Iterator[tuple[float, Board, int]]:
    """In order: when, where, and the ply."""
    moves = (
        (at, board, ply)
        for board in boards
        for ply, at in enumerate(board.times, start=1)
        if start < at <= end
    )
    return iter(sorted(moves, key=lambda move: move[0]))
