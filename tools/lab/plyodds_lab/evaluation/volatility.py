"""How wild a game was."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from plyodds_common.chess.wdl import Wdl
from plyodds_ingest.pgn.game import PgnGame


@dataclass(frozen=True)
class GameVolatility:
    """How wild one game was."""

    game: int
    white: str
    black: str
    result: str
    plies: int
    volatility: float


@dataclass(frozen=True)
class PlayerVolatility:
    """The mean volatility of one player's games."""

    player: str
    games: int
    volatility: float


def volatility(odds: Sequence[Wdl], exponent: float = 2) -> float:
    """(mean |change in expected score per ply| ^ exponent) ^ (1 / exponent)."""
    scores = (white + draw / 2 for white, draw, _ in odds)
    changes = [abs(after - before) for before, after in pairwise(scores)]
    largest = max(changes) or 1  # taken out, so that a high exponent cannot underflow
    return largest * float(fmean((c / largest) ** exponent for c in changes) ** (1 / exponent))


def rank_games(
    games: Iterable[tuple[PgnGame, Sequence[Wdl]]], exponent: float
) -> list[GameVolatility]:
    """Wildest first. Games with no moves are left out."""
    rows = [
        GameVolatility(
            g.number,
            g.white.name,
            g.black.name,
            g.result,
            len(odds) - 1,
            volatility(odds, exponent),
        )
        for g, odds in games
        if len(odds) > 1
    ]
    return sorted(rows, key=lambda row: -row.volatility)


def rank_players(games: Iterable[GameVolatility]) -> list[PlayerVolatility]:
    by_player = defaultdict(list)
    for game in games:
        for player in (game.white, game.black):
            by_player[player].append(game.volatility)
    rows = [PlayerVolatility(name, len(each), fmean(each)) for name, each in by_player.items()]
    return sorted(rows, key=lambda row: -row.volatility)
