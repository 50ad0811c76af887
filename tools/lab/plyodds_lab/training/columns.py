"""Picking the networks' inputs by name, and seeing them from Black's side."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from plyodds_pricer.features.ply import NAMES


def columns(wanted: Iterable[str], names: Sequence[str] = NAMES) -> Tensor:
    return torch.tensor([names.index(name) for name in wanted])


def column(rows: Tensor, name: str) -> Tensor:
    """One of the light model's inputs, as [..., 1]."""
    at = NAMES.index(name)
    return rows[..., at : at + 1]


def mirror_matrix(names: Sequence[str]) -> Tensor:
    """Multiplying a row by it swaps the colours."""
    matrix = torch.zeros(len(names), len(names))
    for at, name in enumerate(names):
        twin = name[:-2] + {"_w": "_b", "_b": "_w"}.get(name[-2:], name[-2:])
        matrix[names.index(twin), at] = -1 if name.startswith("lead_") else 1
    return matrix
