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
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from plyodds_lab.training.columns import column, columns
from plyodds_lab.training.light.memory import MEMORY_NAMES
from plyodds_lab.training.mlp import BothSides, result_logits
from plyodds_pricer.features.ply import GROUPS, PARTS
from plyodds_pricer.features.search import MATE_SCALED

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
_AT_EASE = (3000.0, 120, 120)  # the same three, where their terms are zero
_DECISIVE, _DECISIVE_SLOPE = 2.2, 6.0  # from four and a half pawns, a win is likelier than a draw
_FLAG_SECONDS = (0.12, 0.7)  # a move, at which flags fall: in sudden death, and before a control
_MISREPORTED = 0.002  # of results, which no position can foretell
_SIDES = torch.tensor([[1.0], [-1]])


class OutcomeNetwork(nn.Module):
    """The odds in each of a row's scenarios for the score.

    Within it, tensors are [row, side, scenario] or [row, side, term], with White's side first.
    """

    def __init__(self, units: int) -> None:
        super().__init__()
        self._grouped, self._times = columns(_GROUPED), columns(_TIMES)
        hides = [[group == own for own in _CONTEXT.values()] for group in GROUPS]
        self._hides = torch.tensor(hides).float()
        self._score_places, self._score_widths = torch.tensor(_SCORE_STEPS).T
        kinds, seconds, self._time_widths = torch.tensor(_TIME_STEPS).T
        self._time_kinds, self._time_places = kinds.long(), seconds.log()
        self._level = self._score_steps(torch.zeros(1))
        self._at_ease = self._hurry(torch.tensor(_AT_EASE).log())
        self._terms = [len(_SCORE_STEPS), len(_TIME_STEPS), len(_TIME_STEPS), 2, 1, 1]
        self.context = BothSides(tuple(_CONTEXT), units, 1 + sum(self._terms))
        with torch.no_grad():
            self.context.output.bias[1:] = -1.5
            self.context.output.bias[1 : 1 + len(_SCORE_STEPS)] = 0.3
        self.sudden_death = nn.Parameter(torch.tensor([math.log(_FLAG_SECONDS[0])]))

    def forward(self, rows: Tensor, memory: Tensor, shown: Tensor, scores: Tensor) -> Tensor:
        """[row, scenario, result], given `shown` [row, group] and `scores` [row, scenario]."""
        unhidden = 1 - (1 - shown) @ self._hides
        outputs = self.context(torch.cat([rows[:, self._grouped], memory], -1) * unhidden)
        by_score, *by_time = softplus(outputs[..., 1:]).split(self._terms, -1)
        own = scores[:, None] * _SIDES
        steps = (self._score_steps(own) - self._level) * by_score[:, :, None]
        wins = _bounded(outputs[..., :1] + steps.sum(-1), own, rows)

        timed = (column(rows, "has_clocks") * shown[:, GROUPS.index("clocks"), None])[:, None]
        times = rows[:, self._times].unflatten(-1, (2, 3))
        wins = wins + timed * self._time_terms(times, own, by_time)
        odds = result_logits(wins.transpose(1, 2)).softmax(-1)

        risks = self._flag_risks(rows, times, own).transpose(1, 2)
        total = risks.sum(-1, keepdim=True)
        falls = timed * 0.97 * (1 - torch.exp(-total))
        odds = odds + falls * (result_logits(risks.flip(-1) / total) - odds)
        return _MISREPORTED / 3 + (1 - _MISREPORTED) * odds

    def _score_steps(self, scores: Tensor) -> Tensor:
        return torch.sigmoid((scores[..., None] - self._score_places) / self._score_widths)

    def _hurry(self, times: Tensor) -> Tensor:
        return torch.sigmoid((self._time_places - times[..., self._time_kinds]) / self._time_widths)

    def _time_terms(self, times: Tensor, own: Tensor, weights: Sequence[Tensor]) -> Tensor:
        by_own, by_other, by_lead, by_own_lead, by_other_lead = weights
        hurry = self._hurry(times) - self._at_ease
        hurries = (hurry.flip(1) * by_other - hurry * by_own).sum(-1, keepdim=True)
        ahead = (torch.tanh((times - times.flip(1))[..., :2] / 1.5) * by_lead).sum(-1, keepdim=True)
        # A lead counts for more where there is time to convert it.
        calm_lead = torch.sigmoid((times[..., :1] - 4.5) / 0.8) * torch.sigmoid(2 * (own - 1))
        return hurries + ahead + calm_lead * by_own_lead - calm_lead.flip(1) * by_other_lead

    def _flag_risks(self, rows: Tensor, times: Tensor, own: Tensor) -> Tensor:
        """Each side's rate of losing on time. One with a forced mate needs few more moves."""
        control = column(rows, "period_ahead")[:, None]
        needed = control * math.log(_FLAG_SECONDS[1]) + (1 - control) * self.sudden_death
        mating = torch.sigmoid(10 * (own - MATE_SCALED + 0.5))
        return torch.exp(2 * (needed - times[..., 2:]) - 2 * mating)


def _bounded(wins: Tensor, own: Tensor, rows: Tensor) -> Tensor:
    """No lower than a decisive score allows, nor higher for the side that faces one.

    A lead of more than a rook on the board counts on top of the score, as it takes no finding.
    """
    material = nn.functional.softshrink(column(rows, "lead_material_coarse"), 0.5)
    lead = _DECISIVE_SLOPE * (own + 2 * material[:, None] * _SIDES)
    wins = wins + softplus(lead - _DECISIVE_SLOPE * _DECISIVE - wins)
    return wins - softplus(wins - lead - _DECISIVE_SLOPE * (_DECISIVE + 0.3))
