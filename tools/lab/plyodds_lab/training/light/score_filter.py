"""What a deep search would say, as told from a game's probes so far.

A recurrent network reads each probe with the move that led to it. Its estimate is a weighted mean
of the probe's several opinions and of its own last estimate: it leans on the past where the move
played was the one expected, and on the probe where something has happened. Around the estimate it
places a few scenarios, which are quantiles of the deep score. All is for the side to move.
"""

import torch
from torch import Tensor, nn

from plyodds_lab.training.columns import column, columns
from plyodds_pricer.features.ply import PARTS

# Each scenario stands for a slice of the deep score's distribution, and lies at its middle.
CHANCES = torch.tensor([0.02, 0.1, 0.22, 0.32, 0.22, 0.1, 0.02])
LEVELS = CHANCES.cumsum(0) - CHANCES / 2

_OPINIONS = ("best_line", "recheck", "last_depth", "depth_before", "later_depths")
_CIRCUMSTANCES = (
    *(name for name in PARTS["reading"] if name not in _OPINIONS),
    *("level", "opening", "speed", "pieces", "ending", "in_check", "quiet", "repeated"),
)
_FOR_WHITE = ("lead_white", "lead_material", "lead_material_coarse", "lead_rating")
_UNITS = 32
_SIDE = len(CHANCES) // 2  # scenarios on each side of the estimate


class ScoreFilter(nn.Module):
    """One step of the filter. Its state is its last estimate, and a GRU's hidden units."""

    STATE = 1 + _UNITS

    def __init__(self) -> None:
        super().__init__()
        opinions = len(_OPINIONS) + 1
        self._opinions, self._circumstances = columns(_OPINIONS), columns(_CIRCUMSTANCES)
        self._for_white = columns(_FOR_WHITE)
        self.read = nn.Linear(3 * opinions + 2 + len(_CIRCUMSTANCES) + len(_FOR_WHITE), _UNITS)
        self.cell = nn.GRUCell(_UNITS, _UNITS)
        self._outputs = [opinions, 1, 1, 2 * _SIDE]
        self.decide = nn.Linear(2 * _UNITS, sum(self._outputs))
        nn.init.zeros_(self.decide.weight)
        # A scenario lies so many gaps from the estimate.
        outward = torch.ones(_SIDE, _SIDE).triu()
        self._gaps_to_offsets = torch.block_diag(-outward.flip(1), torch.zeros(0, 1), outward)

    def forward(self, rows: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The estimate, the scenarios' offsets from it, and the next state."""
        has_before = column(rows, "has_before")
        last, hidden = (state * has_before).split([1, _UNITS], -1)
        fresh = rows[:, self._opinions]
        best = fresh[:, :1]
        opinions = torch.cat([fresh, (1 - has_before) * best - last], -1)
        disagreement = torch.tanh(2 * (opinions - best))
        inputs = (
            *(opinions / 2, disagreement, disagreement.abs(), best.abs() / 2, torch.tanh(3 * best)),
            rows[:, self._circumstances],
            rows[:, self._for_white] * column(rows, "lead_to_move"),
        )
        seen = nn.functional.silu(self.read(torch.cat(inputs, -1)))
        hidden = self.cell(seen, hidden)
        weights, stretch, shift, gaps = self.decide(torch.cat([seen, hidden], -1)).split(
            self._outputs, -1
        )
        mean = (weights.softmax(-1) * opinions).sum(-1, keepdim=True)
        estimate = mean * (0.5 + stretch.sigmoid()) + 0.2 * shift
        offsets = (gaps - 1.5).clamp(max=1).exp() @ self._gaps_to_offsets
        return estimate, offsets, torch.cat([estimate, hidden], -1)

    def read_games(self, games: Tensor) -> Tensor:
        """[game, ply, scenario] from [game, ply, feature]."""
        state, scenarios = torch.zeros(len(games), self.STATE), []
        for rows in games.unbind(1):
            estimate, offsets, state = self(rows, state)
            scenarios.append(estimate + offsets)
        return torch.stack(scenarios, 1)


def quantile_loss(scenarios: Tensor, deep_scores: Tensor) -> Tensor:
    """By row. A miss counts for less where the game is decided either way."""
    miss = _by_effect(deep_scores) - _by_effect(scenarios)
    return torch.maximum(LEVELS * miss, (LEVELS - 1) * miss).mean(-1)


def _by_effect(scores: Tensor) -> Tensor:
    return torch.tanh(scores / 1.6) + 0.05 * scores
