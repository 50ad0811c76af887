"""How many pairs a set of teams can form: Edmonds' blossom algorithm after a greedy start."""

from plyodds_simulator.formats.olympiad.state import NOBODY, Swiss, can_meet
from plyodds_simulator.monte_carlo.jit import inner


@inner
def all_can_pair(s: Swiss, count: int) -> bool:
    """Whether the first `count` teams of `s.nodes` can. It is nearly always asked of a few."""
    a, b, c, d = s.nodes[0], s.nodes[1], s.nodes[2], s.nodes[3]
    if count == 2:
        return can_meet(s, a, b)
    if count == 4:
        return (
            can_meet(s, a, b) & can_meet(s, c, d)
            | can_meet(s, a, c) & can_meet(s, b, d)
            | can_meet(s, a, d) & can_meet(s, b, c)
        )
    return 2 * most_pairs(s, count) == count


@inner
def most_pairs(s: Swiss, count: int) -> int:
    """The size of a maximum matching among the first `count` teams of `s.nodes`."""
    for node in range(count):
        s.mate[node] = NOBODY
    pairs = 0
    for node in range(count):
        if s.mate[node] == NOBODY:
            for other in range(node + 1, count):
                if s.mate[other] == NOBODY and can_meet(s, s.nodes[node], s.nodes[other]):
                    s.mate[node], s.mate[other] = other, node
                    pairs += 1
                    break
    hopeful = count - 2 * pairs  # unmatched nodes from which no search has failed
    for node in range(count if pairs else 0):
        if hopeful < 2:
            break
        if s.mate[node] == NOBODY:
            gained = augment(s, count, node)
            pairs += gained
            hopeful -= 1 + gained
    return pairs


@inner
def augment(s: Swiss, count: int, root: int) -> bool:
    """Look for an alternating path from `root` to another unmatched node, and flip it."""
    for node in range(count):
        s.parent[node], s.base[node], s.queued[node] = NOBODY, node, 0
    s.queue[0], s.queued[root] = root, 1
    head, tail = 0, 1
    while head < tail:
        node = s.queue[head]
        head += 1
        for other in range(count):
            if s.base[node] == s.base[other] or s.mate[node] == other:
                continue
            if not can_meet(s, s.nodes[node], s.nodes[other]):
                continue
            if s.queued[other]:  # an odd cycle
                stem = _mark_blossom(s, count, node, other)
                for member in range(count):
                    if s.in_blossom[s.base[member]]:
                        s.base[member] = stem
                        if not s.queued[member]:
                            s.queue[tail], s.queued[member] = member, 1
                            tail += 1
            elif s.parent[other] == NOBODY:
                s.parent[other] = node
                if s.mate[other] == NOBODY:
                    _flip(s, other)
                    return True
                s.queue[tail], s.queued[s.mate[other]] = s.mate[other], 1
                tail += 1
    return False


@inner
def _mark_blossom(s: Swiss, count: int, first: int, second: int) -> int:
    """Mark the cycle that joins two nodes of the search tree, and return its base."""
    for node in range(count):
        s.on_path[node] = s.in_blossom[node] = 0
    stem = s.base[first]
    s.on_path[stem] = 1
    while s.mate[stem] != NOBODY:
        stem = s.base[s.parent[s.mate[stem]]]
        s.on_path[stem] = 1
    stem = s.base[second]
    while not s.on_path[stem]:
        stem = s.base[s.parent[s.mate[stem]]]
    for side in range(2):
        node, child = (first, second) if side == 0 else (second, first)
        while s.base[node] != stem:
            s.in_blossom[s.base[node]] = s.in_blossom[s.base[s.mate[node]]] = 1
            s.parent[node] = child
            child = s.mate[node]
            node = s.parent[child]
    return int(stem)


@inner
def _flip(s: Swiss, end: int) -> None:
    while end != NOBODY:
        before = s.parent[end]
        following = s.mate[before]
        s.mate[end], s.mate[before] = before, end
        end = following
