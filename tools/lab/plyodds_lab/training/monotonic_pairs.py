"""Twins of a position in which one side has a better score or more time, and nothing else differs.

Training pushes back whenever such a twin is priced worse for the side that was helped.
"""

import random

from plyodds_common.messages import Search
from plyodds_pricer.game.history import GameHistory
from plyodds_pricer.game.timeline import GameTimeline

_LONGEST_STRETCH = 14  # plies


def nudged(
    record: GameTimeline, ply: int, deep: bool, dice: random.Random
) -> tuple[GameHistory, int]:
    """The twin's history, and 1 if it is better for White or −1 if it is better for Black."""
    start = max(ply - dice.choice([1, 2, dice.randint(1, _LONGEST_STRETCH), ply]), 0)
    sign, kind = dice.choice([1, -1]), dice.choice(["score", "less time", "more time"])
    gain = sign * dice.randint(10, 120) if kind == "score" else 0
    factor, extra = dice.uniform(0.05, 0.9), dice.uniform(60, 1500)
    twin = record.history(start if kind != "more time" else 0, deep)
    for at in range(twin.position.ply + 1, ply + 1):
        real, clock = record.history(at, deep), record.play.clocks[at - 1]
        helped_moved = real.position.white_to_move != (sign > 0)
        if clock and kind == "less time" and not helped_moved:
            clock *= factor
        elif clock and kind == "more time" and helped_moved:
            clock += extra
        # A deep score is also edited alone, as when a file's %eval is.
        probe = real.probe if deep else _shifted(real.probe, gain, real.position.white_to_move)
        score = None if real.score is None else real.score + gain
        twin = twin.after(record.play.moves[at - 1], clock, real.position, probe, score)
    return twin, sign


def _shifted(probe: Search | None, for_white: int, white_to_move: bool) -> Search | None:
    if probe is None or not for_white:
        return probe
    gain = for_white if white_to_move else -for_white
    shifted = {
        name: tuple(s + gain for s in getattr(probe, name)) for name in ("scores", "by_depth")
    }
    return probe.model_copy(update=shifted)
