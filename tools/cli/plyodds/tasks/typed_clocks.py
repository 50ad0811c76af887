"""Clock times that come from outside a game's moves: typed by a user, or in a PGN's tags."""

import re

import chess

from plyodds_common.messages import Play

ClockPair = tuple[float | None, float | None]  # White's and Black's seconds

_TIME = re.compile(r"(?:(?:(\d{1,2}):)?(\d{1,3}):(?=[0-5]\d(?!\d)))?(\d{1,6}(?:\.\d+)?)", re.ASCII)
_LONGEST_SECONDS = 4 * 3600


def read_clock(text: str) -> float:
    """Seconds, `mm:ss` or `h:mm:ss`. A ValueError's words follow "the clock is '...', which"."""
    found = _TIME.fullmatch(text.strip())
    if not found:
        raise ValueError("is neither seconds nor h:mm:ss")
    hours, minutes, seconds = (float(part or 0) for part in found.groups())
    total = 3600 * hours + 60 * minutes + seconds
    if not 0 < total <= _LONGEST_SECONDS:
        raise ValueError(f"is not above zero and within {_LONGEST_SECONDS // 3600} hours")
    return total


def with_last_clocks(play: Play, now: ClockPair) -> Play:
    """The game with these as the clocks in its last position, where its moves give none."""
    clocks, start = list(play.clocks), list(play.start_clocks or (None, None))
    black_starts = not chess.Board(play.start_fen or chess.STARTING_FEN).turn
    for side, seconds in enumerate(now):
        own_moves = range((side + black_starts) % 2, len(clocks), 2)
        if own_moves:
            clocks[own_moves[-1]] = clocks[own_moves[-1]] or seconds
        else:
            start[side] = start[side] or seconds
    return play.model_copy(
        update={"clocks": tuple(clocks), "start_clocks": tuple(start) if any(start) else None}
    )
