"""One ply as a row of the light model's inputs. Training and serving both come through here.

A name says what swapping the colours does to it: `lead_*` changes sign, `*_w` and `*_b` trade
places, and the rest stay. A part that is unknown is all zeros, its `has_*` flag included.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import chess
import numpy as np

from plyodds_common.chess.clocks import CONTROL_MOVE, Clocks
from plyodds_common.messages import Search
from plyodds_pricer.features.board import board_values, repetition_values
from plyodds_pricer.features.clocks import clock_values, game_seconds
from plyodds_pricer.features.search import (
    difficulty_values,
    is_plain_capture,
    reading_values,
    scaled,
)
from plyodds_pricer.game.matchup import EVEN_MATCHUP, Matchup
from plyodds_pricer.game.position import Placement

Values = Mapping[str, Any]

# What can be hidden from the model, in the order in which a price's factors reveal it.
GROUPS = ("score", "material", "repetition", "momentum", "difficulty", "clocks", "players")


def describe_ply(
    ply: int,
    placement: Placement,
    matchup: Matchup,
    clocks: Clocks,
    *,
    probes: tuple[Search | None, Search | None] = (None, None),
    move: str | None = None,
    deep_score: int | None = None,
    deep_share: float = 0,
    thinking: float = 0,
) -> list[float]:
    """The columns before BOARD. `probes` are from before `move` was made, and from after."""
    white_to_move, (before, probe) = bool(placement.white_to_move), probes
    plain = probe is not None and is_plain_capture(probe.moves[0], placement, move)
    whole_game = game_seconds(clocks)
    return [
        *_anchor(ply, white_to_move, matchup, whole_game).values(),
        *_deep(deep_score, deep_share).values(),
        *_or_zeros("reading", reading_values(probe, plain, before, move) if probe else None),
        *_or_zeros("difficulty", difficulty_values(probe, plain, white_to_move) if probe else None),
        *_or_zeros("clocks", clock_values(clocks, whole_game, white_to_move, thinking)),
        *_players(matchup).values(),
    ]


def describe_board(placement: Placement) -> Any:
    """The columns from BOARD on: a row, or one for each position in a placement of arrays."""
    values = *board_values(placement).values(), *repetition_values(placement).values()
    return np.array(values, np.float32).T


def _anchor(ply: int, white_to_move: bool, matchup: Matchup, whole_game: float) -> Values:
    return {
        "lead_white": 1,
        "lead_to_move": 1 if white_to_move else -1,
        "lead_rating": math.tanh(matchup.edge / 4) * 4,
        "rating_draw": max(matchup.draw, -2.5),
        "level": (min(max((matchup.white + matchup.black) / 2, 1500), 2840) - 2400) / 400,
        "opening": math.exp(-ply / 20),
        "length": min(ply, 160) / 80,
        "past_control": ply >= 2 * CONTROL_MOVE,
        "speed": math.log(7200 / whole_game) / 2,
    }


def _deep(score: int | None, share: float) -> Values:
    """`share` is the say that a deep search has beside the probe."""
    known = score is not None
    return {"lead_deep_score": scaled(score or 0), "deep_share": share * known}


def _players(matchup: Matchup) -> Values:
    return {"draw_tendency": 3 * matchup.draw_tendency}


def _or_zeros(part: str, values: Values | None) -> Sequence[float]:
    return [*values.values()] if values else _ZEROS[part]


def _names_by_part() -> dict[str, tuple[str, ...]]:
    """Read off a position of which all is known, so that names cannot drift from values."""
    probe = Search(nodes=1, depth=1, scores=(0,), moves=("e2e4",), by_depth=(0,))
    clocks, matchup = Clocks().after(True, 60).after(False, 60), EVEN_MATCHUP
    placement = Placement.of(chess.Board())
    parts = {
        "anchor": _anchor(0, True, matchup, 60),
        "deep": _deep(None, 0),
        "reading": reading_values(probe, False, None, None),
        "difficulty": difficulty_values(probe, False, True),
        "clocks": clock_values(clocks, 60, True, 0) or {},
        "players": _players(matchup),
        "material": board_values(placement),
        "repetition": repetition_values(placement),
    }
    return {part: tuple(values) for part, values in parts.items()}


PARTS = _names_by_part()
NAMES = tuple(name for names in PARTS.values() for name in names)
BOARD = NAMES.index(PARTS["material"][0])
_ZEROS = {part: (0.0,) * len(names) for part, names in PARTS.items()}
