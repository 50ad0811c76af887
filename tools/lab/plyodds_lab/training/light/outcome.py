"""From a deep score and its circumstances to the odds of each result.

A side's log-odds of winning rather than drawing is a sum of terms, each of which rises with its
score and its time, and falls with the other side's time. A network reads all else (the players,
the board, the game so far) and sets the terms' weights, none of which can be negative. So a better
score or more time cannot hurt, whatever the network learns.

Strong players resign lost games and seldom lose on time, so the games teach little about either.
There the shape decides: a decisive score sets a least chance of winning whoever is playing, and a
player who cannot make the moves in the time left loses on time.
"""

import math

import torch
from torch import Tensor, nn

from plyodds_lab.training.columns import column, columns
from plyodds_lab.training.light.memory import MEMORY_NAMES
from plyodds_lab.training.mlp import BothSides, result_logits
from plyodds_pricer.features.ply import GROUPS, PARTS

_TIMES = tuple(f"{name}_{side}" for side in "wb" for name in ("time", "pace", "reserve"))
_GROUPED = {
    **dict.fromkeys((*PARTS["anchor"], "deep_share")),
    **{name: group for group in GROUPS for name in PARTS.get(group, ()) if name not in _TIMES},
}
_REMEMBERED = {name: "clocks" if "think" in name else "momentum" for name in MEMORY_NAMES}
_CONTEXT = _GROUPED | _REMEMBERED  # each input of the network, and the group that hides it

# Each term is a smooth step, at a place and of a width.
_SCORE_STEPS = (
    *((-2.2, 0.35), (-1.3, 0.3), (-0.6, 0.2), (-0.15, 0.08), (0.08, 0.04), (0.35, 0.13)),
    *((0.8, 0.18), (1.3, 0.2), (1.8, 0.22), (2.3, 0.25), (3, 0.3)),
)
_TIME_STEPS = (  # of seconds left, of seconds a move for the game, and of those until more come
    *((0, 5, 0.5), (0, 20, 0.5), (0, 90, 0.5), (0, 500, 0.5), (0, 2500, 0.4)),
    *((1, 3, 0.5), (1, 12, 0.5), (1, 45, 0.3), (1, 100, 0.3), (2, 8, 0.6), (2, 50, 0.4)),
)
_DECISIVE, _DECISIVE_SLOPE = 2.2, 6.0  # from four and a half pawns, a win is likelier than a draw
_FLAG_SECONDS = (0.12, 0.7)  # a move, at which flags fall: in sudden death, and before a control
_MISREPORTED = 0.002  # of results, which no position can foretell


class OutcomeNetwork(nn.Module):
    """Prices each of a row's scenarios for the score."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self._grouped, self._times = columns(_GROUPED), columns(_TIMES)
        self._group_of = torch.tensor(
            [[group == g for g in _CONTEXT.values()] for group in GROUPS]
        ).float()
        self._score_places, self._score_widths = torch.tensor(_SCORE_STEPS).T
        kinds, seconds, self._time_widths = torch.tensor(_TIME_STEPS).T
        self._time_kinds, self._time_places = kinds.long(), seconds.log()
        self._terms = [1, len(_SCORE_STEPS), len(_TIME_STEPS), len(_TIME_STEPS), 4]
        self.context = BothSides(tuple(_CONTEXT), units, sum(self._terms))
        with torch.no_grad():
            _, score, *others = self.context.output.bias.split(self._terms)
            score += 0.3
            for each in others:
                each -= 1.5
        self.sudden_death = nn.Parameter(torch.tensor([math.log(_FLAG_SECONDS[0])]))

    def forward(self, rows: Tensor, memory: Tensor, shown: Tensor, scores: Tensor) -> Tensor:
        """[row, scenario, result], given `shown` [row, group] and `scores` [row, scenario]."""
        context = torch.cat([rows[:, self._grouped], memory], -1) * (
            1 - (1 - shown) @ self._group_of
        )
        outputs = self.context(context)
        base = outputs[..., :1]
        by_score, by_own, by_other, mixed = nn.functional.softplus(outputs[..., 1:]).split(
            self._terms[1:], -1
        )

        own = scores[:, None] * torch.tensor([[1.0], [-1]])  # [row, side, scenario]
        steps = torch.sigmoid((own[..., None] - self._score_places) / self._score_widths)
        level = torch.sigmoid(-self._score_places / self._score_widths)
        wins = base + ((steps - level) * by_score[:, :, None]).sum(-1)
        wins = wins + nn.functional.softplus(_DECISIVE_SLOPE * (own - _DECISIVE) - wins)
        wins = wins - nn.functional.softplus(wins - _DECISIVE_SLOPE * (own + _DECISIVE + 0.3))

        timed = (column(rows, "has_clocks") * shown[:, GROUPS.index("clocks"), None])[:, None]
        times = rows[:, self._times].unflatten(-1, (2, 3))  # [row, side, kind]
        hurry = torch.sigmoid(
            (self._time_places - times[..., self._time_kinds]) / self._time_widths
        )
        hurry = hurry - torch.sigmoid(
            (self._time_places - torch.tensor([8.0, 4.8, 4.8])[self._time_kinds])
            / self._time_widths
        )
        by_time = (hurry.flip(1) * by_other - hurry * by_own).sum(-1, keepdim=True)
        ahead = torch.tanh((times - times.flip(1))[..., :2] / 1.5)
        by_time = by_time + (ahead * mixed[..., :2]).sum(-1, keepdim=True)
        calm = torch.sigmoid((times[..., :1] - 4.5) / 0.8) - 1
        leading = torch.sigmoid((own - 1) / 0.5)
        by_time = (
            by_time + mixed[..., 2:3] * calm * leading - mixed[..., 3:] * (calm * leading).flip(1)
        )
        wins = wins + timed * by_time
        odds = result_logits(wins.transpose(1, 2)).softmax(-1)
        return _MISREPORTED / 3 + (1 - _MISREPORTED) * self._with_flags(odds, rows, times, timed)

    def _with_flags(self, odds: Tensor, rows: Tensor, times: Tensor, timed: Tensor) -> Tensor:
        """Each side runs a risk of losing on time, and the first flag to fall decides."""
        control = column(rows, "period_ahead")
        needed = control * math.log(_FLAG_SECONDS[1]) + (1 - control) * self.sudden_death
        risks = torch.exp(2 * (needed - times[..., 2]))[:, None]  # [row, 1, side]
        total = risks.sum(-1, keepdim=True)
        falls = timed * 0.97 * (1 - torch.exp(-total))
        return (1 - falls) * odds + falls * result_logits(risks.flip(-1) / total)
