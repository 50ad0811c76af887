"""What the model remembers of a game: fading means of a few signals, at several rates."""

import torch
from torch import Tensor

from plyodds_lab.training.columns import column

_RATES = (1, 0.35, 0.1, 0.025)  # the weight of the latest ply
_SIGNALS = (
    *("seen", "lead_score", "lead_coarse", "size", "level", "dead_level", "swing"),
    *("loss_w", "loss_b", "repeated", "think_w", "think_b"),
)
MEMORY_NAMES = tuple(
    f"{name[:-2]}_{rate}{name[-2:]}" if name[-2:] in ("_w", "_b") else f"{name}_{rate}"
    for rate in _RATES
    for name in _SIGNALS
)


def remembered(memory: Tensor, rows: Tensor, score: Tensor) -> Tensor:
    """The memory once a ply with this score, for White, is past."""
    advantage = torch.tanh(score / 1.4)
    change = (advantage - memory[:, 1:2] / 2) * memory[:, :1]
    black_moved = (1 + column(rows, "lead_to_move")) / 2
    size = score.abs()
    signals = (
        *(torch.ones_like(score), 2 * advantage, score / 2, 2 * advantage.abs()),
        *(torch.exp(-4 * size), torch.exp(-25 * size), 4 * change.abs().sqrt() - 1),
        10 * (-change).relu() * (1 - black_moved),
        10 * change.relu() * black_moved,
        *(2 * column(rows, "repeated"), column(rows, "think_w"), column(rows, "think_b")),
    )
    latest = torch.cat(signals * len(_RATES), -1)
    return memory + torch.tensor(_RATES).repeat_interleave(len(_SIGNALS)) * (latest - memory)
