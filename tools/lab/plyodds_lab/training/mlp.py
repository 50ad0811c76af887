"""A small network that treats the two colours alike, and the loop that trains every network."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from plyodds_lab.training.columns import mirror_matrix

_WARM_UP_STEPS = 50


class BothSides(nn.Module):
    """A linear part plus one hidden layer, run once from White's side and once from Black's."""

    mirror: Tensor

    def __init__(self, names: Sequence[str], units: int, outputs: int) -> None:
        super().__init__()
        self.register_buffer("mirror", mirror_matrix(names))
        self.hidden = nn.Linear(len(names), units)
        self.output = nn.Linear(units, outputs)
        self.linear = nn.Linear(len(names), outputs, bias=False)
        for weights in (self.output.weight, self.output.bias, self.linear.weight):
            nn.init.zeros_(weights)

    def forward(self, rows: Tensor) -> Tensor:
        """[row, side, output]"""
        weights = torch.cat([self.hidden.weight, self.linear.weight]).T
        both = (rows @ torch.cat([weights, self.mirror @ weights], 1)).unflatten(-1, (2, -1))
        hidden, linear = both.split([self.hidden.out_features, self.output.out_features], -1)
        result: Tensor = linear + self.output(nn.functional.silu(hidden + self.hidden.bias))
        return result


class ResultNetwork(BothSides):
    """Gives the logits of a White win, a draw and a Black win."""

    def __init__(self, names: Sequence[str], units: int) -> None:
        super().__init__(names, units, 1)

    def forward(self, rows: Tensor) -> Tensor:
        return result_logits(super().forward(rows)[..., 0])


def result_logits(wins: Tensor) -> Tensor:
    """From each side's log-odds of a win against a draw."""
    return wins @ torch.tensor([[1.0, 0, 0], [0, 0, 1]])


def cross_entropy(log_odds: Tensor, targets: Tensor) -> Tensor:
    return -(targets * log_odds).sum(-1).mean()


def optimise(
    network: nn.Module, batch_loss: Callable[[], Tensor], steps: int, rate: float, decay: float
) -> None:
    """AdamW, at a rate that falls to zero. Only weight matrices decay."""
    groups = [
        {"params": [p for p in network.parameters() if (p.ndim > 1) == matrix], "weight_decay": own}
        for matrix, own in ((True, decay), (False, 0))
    ]
    optimiser = torch.optim.AdamW(groups, rate, betas=(0.9, 0.99), fused=True)
    for step in range(steps):
        for group in optimiser.param_groups:
            group["lr"] = rate * min((step + 1) / _WARM_UP_STEPS, 1) * (1 - step / steps)
        optimiser.zero_grad()
        torch.autograd.backward(batch_loss())
        optimiser.step()


def seed_torch(seed: int) -> None:
    """One thread, since the order in which several add things up changes the last bits."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # far tails would otherwise be slow
    torch.manual_seed(seed)
