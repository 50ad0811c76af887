"""When each move of a finished game was made."""

from itertools import accumulate

from plyodds_common.chess.clocks import Clocks
from plyodds_common.messages import Play

# Fixed, rather than a share of the round, so that the pace says nothing of the game's length.
EVEN_PACE_SECONDS = 150.0
_UNTIMED_MOVE_SECONDS = 30.0
_LONGEST_THINK_SECONDS = 3600.0
_TEMPO = {"classical": 1, "rapid": 1 / 6, "blitz": 1 / 30}


def tempo(play: Play) -> float:
    """How long things take in such a game, beside a classical one."""
    return _TEMPO[play.stated_control.speed] if play.stated_control else 1


def move_times(play: Play) -> list[float]:
    """Seconds from the start of the game to each move: by the clocks, or evenly without them."""
    clocks = Clocks.of(play)
    spent = []
    for index, reading in enumerate(play.clocks):
        white_moved = index % 2 == 0  # only alternation matters here
        clocks = clocks.after(white_moved, reading)
        side = clocks.white if white_moved else clocks.black
        if side.spent is not None:
            spent.append(min(max(side.spent, 1), _LONGEST_THINK_SECONDS))
        else:
            spent.append(tempo(play) * (_UNTIMED_MOVE_SECONDS if side.left else EVEN_PACE_SECONDS))
    return list(accumulate(spent))
