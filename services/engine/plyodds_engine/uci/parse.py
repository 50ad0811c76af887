"""Reading what a UCI engine prints."""

import re
from collections import defaultdict

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import MATE, Search

_MAX_BY_DEPTH = 20
# A line with a bound has `lowerbound` or `upperbound` before `nodes`, and so does not match.
_INFO = re.compile(
    r"^info depth (\d+) .*?multipv (\d+) score (cp|mate) (-?\d{1,5}) (?:wdl \d+ \d+ \d+ )?"
    r"nodes (\d+) .*?\bpv ([a-h][1-8][a-h][1-8][qrbn]?)\b",
    re.MULTILINE,
)
# Lc0's lines are not sorted by score, and the first is the one that it would play.
_LC0_WDL = re.compile(r"^info (?!.*multipv (?!1 )).*?\bwdl (\d+) (\d+) (\d+) ", re.MULTILINE)
# A win that is only in the tables is scored near a mate, but people often miss it.
_TABLE_WIN, _TABLE_WIN_AS = 14_000, 1_000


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


def read_wdl(output: str) -> Wdl | None:
    """Lc0's last odds for its best move, for the side to move."""
    found = _LC0_WDL.findall(output)
    win, draw, loss = map(int, found[-1]) if found else (0, 0, 0)
    total = win + draw + loss
    return Wdl(win / total, draw / total, loss / total) if total else None


def _score(kind: str, value: int) -> int:
    if kind == "cp":
        return value if abs(value) < _TABLE_WIN else _TABLE_WIN_AS * (1 if value > 0 else -1)
    return MATE - value if value > 0 else -MATE - value
