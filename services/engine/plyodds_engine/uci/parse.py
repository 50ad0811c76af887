"""Reading what a UCI engine prints."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import MATE, ONE_LINE, Search

_MAX_BY_DEPTH = 20
_MAX_PV = 6
_ALTERNATIVES = 2
_MOVE = r"[a-h][1-8][a-h][1-8][qrbn]?\b"
_INFO = re.compile(
    r"^info depth (?P<depth>\d+) .*?multipv (?P<rank>\d+) "
    r"score (?P<unit>cp|mate) (?P<value>-?\d{1,5}) (?:(?P<bound>lower|upper)bound )?"
    r"(?:wdl \d+ \d+ \d+ )?nodes (?P<nodes>\d+) (?:.*?tbhits (?P<table_hits>\d+) )?"
    rf".*?\bpv (?P<pv>{_MOVE}(?: {_MOVE})*)",
    re.MULTILINE,
)
_BOUNDS: dict[str | None, Literal[-1, 0, 1]] = {None: 0, "lower": 1, "upper": -1}
# Lc0's lines are not sorted by score, and the first is the one that it would play.
_LC0_WDL = re.compile(r"^info (?!.*multipv (?!1 )).*?\bwdl (\d+) (\d+) (\d+) ", re.MULTILINE)
# A win that is only in the tables is scored near a mate, but people often miss it. Stockfish 15.1
# prints one as about 8,800, which a rout can reach too; other versions print 15,000 or more.
_TABLE_WIN, _TABLE_WIN_IN_15_1, _TABLE_WIN_AS = 14_000, 8_700, 1_000


class _Info(NamedTuple):
    """One line of play, as it stood at one depth."""

    depth: int
    rank: int  # from 1
    score: int
    bound: Literal[-1, 0, 1]
    nodes: int
    pv: tuple[str, ...]


class RankedMove(NamedTuple):
    """One of the best few moves of a search, and how it fared on the way there."""

    move: str
    score: int  # centipawns for the side to move
    share_best: float  # of the search's iterations, those in which it came first
    share_listed: float  # and those in which it was among the lines


def read_three_lines(output: str, nodes: int) -> Search | None:
    """The last iteration that ended within the node limit, since the next one mixes depths."""
    iterations = _whole_iterations([info for info in _infos(output) if not info.bound], nodes)
    if not iterations:
        return None
    return Search(
        nodes=nodes,
        depth=iterations[-1][0].depth,
        scores=tuple(line.score for line in iterations[-1]),
        moves=tuple(line.pv[0] for line in iterations[-1]),
        by_depth=tuple(lines[0].score for lines in iterations[:_MAX_BY_DEPTH]),
    )


def read_one_line(main: str, main_nodes: int, recheck: str, nodes: int) -> Search | None:
    """The main search's last word, with alternatives from the small search that followed it.

    The last word counts even as a bound: an iteration is usually cut short because it found news.
    """
    infos, rechecked = _infos(main), _last_lines(_infos(recheck))
    iterations = _whole_iterations(infos, main_nodes)
    if not (iterations and rechecked):
        return None
    best, top = infos[-1], rechecked[0].score
    # Cut short, it may have seen its first move mated and not yet have tried the others.
    if best.score < -_TABLE_WIN < min(top, iterations[-1][0].score):
        best = rechecked[0]
    others = [line for line in rechecked if line.pv[0] != best.pv[0]][:_ALTERNATIVES]
    # The small search is trusted for its gaps, and not for its level.
    shift = 0 if _is_mate(best.score) or _is_mate(top) else best.score - top
    scores = (line.score + (0 if _is_mate(line.score) else shift) for line in others)
    return Search(
        kind=ONE_LINE,
        nodes=nodes,
        depth=iterations[-1][0].depth,
        scores=(best.score, *(min(score, best.score) for score in scores)),
        moves=tuple(line.pv[0] for line in (best, *others)),
        by_depth=tuple(lines[0].score for lines in iterations[:_MAX_BY_DEPTH]),
        pv=best.pv[:_MAX_PV],
        bound=best.bound,
        recheck=top,
    )


def read_ranking(output: str, nodes: int) -> tuple[RankedMove, ...]:
    """Every line's move, best first."""
    infos = _infos(output)
    orders = [[line.pv[0] for line in lines] for lines in _whole_iterations(infos, nodes)]
    return tuple(
        RankedMove(
            move=line.pv[0],
            score=line.score,
            share_best=sum(line.pv[0] == order[0] for order in orders) / len(orders),
            share_listed=sum(line.pv[0] in order for order in orders) / len(orders),
        )
        for line in (_last_lines(infos) if orders else ())
    )


def read_nodes(output: str) -> int:
    """How many nodes a search had taken when it ended."""
    return max((info.nodes for info in _infos(output)), default=0)


def read_wdl(output: str) -> Wdl | None:
    """Lc0's last odds for its best move, for the side to move."""
    found = _LC0_WDL.findall(output)
    win, draw, loss = map(int, found[-1]) if found else (0, 0, 0)
    total = win + draw + loss
    return Wdl(win / total, draw / total, loss / total) if total else None


def _infos(output: str) -> list[_Info]:
    return [
        _Info(
            depth=int(found["depth"]),
            rank=int(found["rank"]),
            score=_score(found["unit"], int(found["value"]), int(found["table_hits"] or 0)),
            bound=_BOUNDS[found["bound"]],
            nodes=int(found["nodes"]),
            pv=tuple(found["pv"].split()),
        )
        for found in _INFO.finditer(output)
    ]


def _whole_iterations(infos: Sequence[_Info], nodes: int) -> list[list[_Info]]:
    """By depth and then by rank. If none ended within the limit, the first line stands in."""
    by_depth: dict[int, dict[int, _Info]] = defaultdict(dict)
    for info in [each for each in infos if each.nodes < nodes and not each.bound] or infos[:1]:
        by_depth[info.depth][info.rank] = info
    return [sorted(lines.values()) for _, lines in sorted(by_depth.items()) if 1 in lines]


def _last_lines(infos: Sequence[_Info]) -> list[_Info]:
    """The last word on each rank, best first."""
    return sorted({info.rank: info for info in infos}.values(), key=lambda info: -info.score)


def _is_mate(score: int) -> bool:
    return abs(score) >= _TABLE_WIN


def _score(unit: str, value: int, table_hits: int) -> int:
    if unit == "mate":
        return MATE - value if value > 0 else -MATE - value
    from_tables = abs(value) >= (_TABLE_WIN_IN_15_1 if table_hits else _TABLE_WIN)
    return _TABLE_WIN_AS * (1 if value > 0 else -1) if from_tables else value
