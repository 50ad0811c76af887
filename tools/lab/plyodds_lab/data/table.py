"""Columns of equal length, with a row for each moment of some games."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from plyodds_common.chess.time_control import GameKind

KINDS: tuple[GameKind, ...] = ("classical", "rapid", "blitz", "armageddon")


@dataclass(frozen=True)
class Table:
    """The columns that every table has. A game's rows are together, in order of time."""

    game: Any
    ply: Any
    thinking: Any  # seconds; not zero for a row from between two moves
    outcome: Any  # 0 White won, 1 drawn, 2 Black won
    least_rating: Any
    kind: Any  # of game, as its place in KINDS
    day: Any  # of the event's last game, as YYYYMMDD

    def __len__(self) -> int:
        return len(self.game)

    @property
    def results(self) -> Any:
        """[row, outcome]: 1 for what happened."""
        return np.eye(3, dtype="f4")[self.outcome]

    @property
    def games(self) -> int:
        return len(np.unique(self.game))

    def where(self, kept: Any) -> Self:
        return type(self)(*(getattr(self, each.name)[kept] for each in fields(self)))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **vars(self))
        return buffer.getvalue()

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Games are renumbered, so that they stay apart."""
        columns = {f.name: np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)}
        firsts = np.cumsum([0, *(part.game.max() + 1 for part in parts[:-1])])
        columns["game"] += np.repeat(firsts, list(map(len, parts))).astype("i4")
        return cls(**columns)
