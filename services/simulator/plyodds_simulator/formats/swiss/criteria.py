"""The Dutch criteria as costs: one breach of any outweighs all breaches of those after it."""

from plyodds_simulator.formats.olympiad.state import Swiss, clash, have_met
from plyodds_simulator.formats.swiss.state import DOWN, DOWN_BEFORE, UP, UP_BEFORE
from plyodds_simulator.monte_carlo.jit import inner, small

DROPPED = 1 << 57  # C6: a player leaves the bracket unpaired
_DROPPED_AGAIN = 1 << 50  # C7: a mover does, for each half point above the bracket
_STUCK = 1 << 47  # C8: they spoil the next bracket
_ABSOLUTE_REFUSED = 1 << 44  # C10, C11
WISH_REFUSED = 1 << 41  # C12
_STRONG_REFUSED = 1 << 38  # C13
_DOWN, _UP, _DOWN_BEFORE, _UP_BEFORE = (1 << bit for bit in (35, 32, 29, 26))  # C14 to C17


@small
def may_meet(s: Swiss, higher: int, lower: int) -> bool:
    """C1 and C3."""
    barred = clash(s, higher, lower) & (s.points[higher] <= s.topscore)
    return bool((have_met(s, higher, lower) | barred) == 0)


@small
def colour_cost(s: Swiss, a: int, b: int) -> int:
    weaker = min(s.strength[a], s.strength[b])
    cost = WISH_REFUSED + _STRONG_REFUSED * (weaker > 0) + _ABSOLUTE_REFUSED * (weaker > 1)
    return int(cost * (s.wish[a] * s.wish[b] > 0))


@small
def upfloat_cost(s: Swiss, resident: int) -> int:
    floats = s.floats[resident]
    return int(_UP * (floats & UP != 0) + _UP_BEFORE * (floats & UP_BEFORE != 0))


@inner
def downfloat_cost(s: Swiss, player: int) -> int:
    """What it costs, beyond DROPPED, that this player is one who leaves the bracket."""
    above, floats = s.points[player] - s.points[s.pool[s.size - 1]], s.floats[player]
    repeat = _DOWN * (floats & DOWN != 0) + _DOWN_BEFORE * (floats & DOWN_BEFORE != 0)
    cost: int = _DROPPED_AGAIN * min(int(above), 8) if above else repeat
    first, size = s.next_from, s.next_to - s.next_from
    for at in range(size):
        if may_meet(s, player, s.order[first + at]) and (
            size != 3 or may_meet(s, s.order[first + (at + 1) % 3], s.order[first + (at + 2) % 3])
        ):
            return cost
    return cost + _STUCK
