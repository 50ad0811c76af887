"""The training plies as the outcome network is shown them: from probes, or from %eval."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from plyodds_lab.data.rows import Rows
from plyodds_lab.training.columns import column
from plyodds_lab.training.light.memory import MEMORY_NAMES, remembered
from plyodds_lab.training.light.outcome import OutcomeNetwork
from plyodds_lab.training.light.score_filter import CHANCES, ScoreFilter
from plyodds_lab.training.targets import rows_by_ply
from plyodds_pricer.features.ply import GROUPS, NAMES

_CHUNK = 2048


@dataclass(frozen=True)
class Plies:
    """Some rows of a data set, each with its scores and its memory of the game so far."""

    at: Any  # each one's place among the rows
    features: Tensor
    given: Tensor  # White's score as the engine gave it
    scores: Tensor  # [row, scenario]
    memory: Tensor

    @classmethod
    def from_probes(cls, rows: Rows, score_filter: ScoreFilter) -> Self:
        at = np.flatnonzero(rows.features[:, NAMES.index("has_probe")])
        features, scores = torch.from_numpy(rows.features[at]), torch.zeros(len(at), len(CHANCES))

        def step(now: Tensor, state: Tensor) -> Tensor:
            shown = features[now].float()
            estimate, offsets, after = score_filter(shown, state)
            scores[now] = column(shown, "lead_to_move") * (estimate + offsets)
            return torch.as_tensor(after)

        _states_before(rows, at, ScoreFilter.STATE, step)
        given = column(features, "lead_to_move") * column(features, "best_line")
        return cls._remembering(rows, at, features, given.float(), scores)

    @classmethod
    def from_evals(cls, rows: Rows, deep_scores: Any) -> Self:
        at = np.flatnonzero(~np.isnan(deep_scores))
        features, scores = torch.from_numpy(rows.features[at]), torch.from_numpy(deep_scores[at])
        features[:, NAMES.index("deep_share")] = 1
        return cls._remembering(rows, at, features, scores[:, None], scores[:, None])

    @classmethod
    def _remembering(
        cls, rows: Rows, at: Any, features: Tensor, given: Tensor, scores: Tensor
    ) -> Self:
        estimates = scores[:, scores.shape[1] // 2, None]

        def step(now: Tensor, memory: Tensor) -> Tensor:
            return remembered(memory, features[now].float(), estimates[now])

        return cls(at, features, given, scores, _states_before(rows, at, len(MEMORY_NAMES), step))

    def __len__(self) -> int:
        return len(self.at)

    def odds(self, network: OutcomeNetwork, drawn: Tensor, shown: Tensor | None = None) -> Tensor:
        """[row, scenario, outcome]"""
        shown = torch.ones(len(drawn), len(GROUPS)) if shown is None else shown
        inputs = self.features[drawn].float(), self.memory[drawn].float()
        odds: Tensor = network(*inputs, shown, self.scores[drawn])
        return odds

    @torch.no_grad()
    def all_odds(self, network: OutcomeNetwork) -> Tensor:
        return torch.cat(
            [self.odds(network, part) for part in torch.arange(len(self)).split(_CHUNK)]
        )


@torch.no_grad()
def _states_before(
    rows: Rows, at: Any, width: int, step: Callable[[Tensor, Tensor], Tensor]
) -> Tensor:
    """Each row's state, as the plies before it left it. `step` gives the states after some rows."""
    games, moved = torch.from_numpy(rows.game[at]).long(), torch.from_numpy(rows.thinking[at] == 0)
    before, by_game = (
        torch.zeros(len(at), width, dtype=torch.half),
        torch.zeros(rows.game.max() + 1, width),
    )
    for now in map(torch.from_numpy, rows_by_ply(rows.ply[at]) if len(at) else ()):
        states = by_game[games[now]]
        before[now] = states.half()
        by_game[games[now][moved[now]]] = step(now, states)[moved[now]]
    return before
