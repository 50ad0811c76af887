"""Reading what a UCI engine prints."""

import re
from collections import defaultdict

from plyodds_common.events import MATE, Search

_MAX_BY_DEPTH = 20
# A line with a bound has `lowerbound` or `upperbound` before `nodes`, and so does not match.
_INFO = re.compile(
    r"^info depth (\d+) .*?multipv (\d+) score (cp|mate) (-?\d+) nodes (\d+) .*?\bpv (\S+)",
    re.MULTILINE,
)


def read_search(output: str, nodes: int) -> Search | None:
    """Keep the iterations that ended within the node limit; the last is cut short, and mixed."""
    infos = _INFO.findall(output)
    whole = [info for info in infos if int(info[4]) < nodes] or infos[:1]
    by_depth: dict[int, dict[int, tuple[int, str]]] = defaultdict(dict)
    for depth, rank, kind, value, _, move in whole:
        by_depth[int(depth)][int(rank)] = (_score(kind, int(value)), move)
    depths = sorted(depth for depth, lines in by_depth.items() if 1 in lines)
    if not depths:
        return None
    lines = [line for _, line in sorted(by_depth[depths[-1]].items())]
    return Search(
        nodes=nodes,
        depth=depths[-1],
        scores=tuple(score for score, _ in lines),
        moves=tuple(move for _, move in lines),
        by_depth=tuple(by_depth[depth][1][0] for depth in depths[:_MAX_BY_DEPTH]),
    )


def _score(kind: str, value: int) -> int:
    if kind == "cp":
        return value
    return MATE - value if value > 0 else -MATE - value
