"""The whole light model, as the step from one ply to the next that its ONNX file holds."""

import torch
from torch import Tensor, nn

from plyodds_lab.training.columns import column, columns
from plyodds_lab.training.light.memory import MEMORY_NAMES, remembered
from plyodds_lab.training.light.outcome import OutcomeNetwork
from plyodds_lab.training.light.score_filter import CHANCES, ScoreFilter
from plyodds_lab.training.mlp import ResultNetwork
from plyodds_pricer.features.ply import GROUPS, NAMES, PARTS
from plyodds_pricer.models import light

_SCORE_NAMES = ("lead_fine", "lead_middling", "lead_coarse", "lead_scaled")
_RATING_NAMES = ("lead_rating", "rating_draw")
_ENGINE_INPUTS = ("deep_share", "lead_white", "lead_to_move")
_ANCHOR_INPUTS = ("deep_share", *PARTS["anchor"])


class Baseline(nn.Module):
    """Odds from the engine's score as it stands, and a few other inputs."""

    def __init__(self, names: tuple[str, ...], units: int) -> None:
        super().__init__()
        self._columns = columns(names)
        self._ratings = torch.tensor([name in _RATING_NAMES for name in names]).float()
        self.network = ResultNetwork((*names, *_SCORE_NAMES), units)

    def forward(self, rows: Tensor, score: Tensor) -> Tensor:
        """Log-odds. Ratings fade as the score grows: few games show a master a queen down."""
        sizes = torch.tanh(torch.sinh(score) * torch.tensor([2, 1 / 2, 1 / 6]))
        faded = 1 - self._ratings * (1 - (1 - sizes[:, 2:] ** 2) ** 2)
        logits: Tensor = self.network(
            torch.cat([rows[:, self._columns] * faded, sizes, score / 2], -1)
        )
        return logits.log_softmax(-1)


class LightNetwork(nn.Module):
    """The score filter, the outcome network, and the two baselines that they are set against."""

    INPUTS = light.INPUT, light.MEMORY, light.SHOWN
    OUTPUTS = light.ENGINE, light.ANCHOR, light.PRICE, light.SCORE, light.ERROR, light.NEXT_MEMORY

    usual_offsets: Tensor  # of the scenarios, for a ply that has a deep score and no probe
    error_weights: Tensor  # of `doubts`

    def __init__(self, units: int) -> None:
        super().__init__()
        self.filter, self.outcome = ScoreFilter(), OutcomeNetwork(units)
        self.engine, self.anchor = Baseline(_ENGINE_INPUTS, 12), Baseline(_ANCHOR_INPUTS, 24)
        self.register_buffer("usual_offsets", torch.zeros(len(CHANCES)))
        self.register_buffer("error_weights", torch.tensor([1.0, 0]))

    def example_inputs(self) -> dict[str, Tensor]:
        shapes = (1, len(NAMES)), (1, ScoreFilter.STATE + len(MEMORY_NAMES)), (3, len(GROUPS))
        return {name: torch.zeros(shape) for name, shape in zip(self.INPUTS, shapes, strict=True)}

    def forward(self, row: Tensor, memory: Tensor, shown: Tensor) -> tuple[Tensor, ...]:
        """A price for each row of `shown`. The error is that of the last, had it only the probe."""
        state, past = memory.split([ScoreFilter.STATE, len(MEMORY_NAMES)], -1)
        estimate, offsets, state = self.filter(row, state)
        to_move, probed = column(row, "lead_to_move"), column(row, "has_probe")
        deep, share = column(row, "lead_deep_score"), column(row, "deep_share")
        offsets = to_move * (probed * offsets + (1 - probed) * self.usual_offsets)
        estimate = to_move * estimate
        given = share * deep + (1 - share) * to_move * column(row, "best_line")
        score = share * deep + (1 - share) * estimate

        filtered = shown[:, GROUPS.index("score"), None]
        scenarios = given + filtered * (score - given + (1 - share).sqrt() * offsets)
        # One more row, at a probe's full doubt, gives the error.
        odds = self.outcome(
            row, past, torch.cat([shown, shown[-1:]]), torch.cat([scenarios, score + offsets])
        )
        error = (doubts(odds[-1:]) @ self.error_weights).sqrt()

        is_deep = share.sign()
        after = remembered(past, row, is_deep * deep + (1 - is_deep) * estimate)
        past = past + torch.maximum(probed, is_deep) * (after - past)
        return (
            self.engine(row, given).exp(),
            self.anchor(row, given).exp(),
            mean_odds(odds[:-1]),
            score,
            error,
            torch.cat([state, past], -1),
        )


def mean_odds(odds: Tensor) -> Tensor:
    """Over the scenarios, if there are several."""
    return (CHANCES[:, None] * odds).sum(1) if odds.shape[1] > 1 else odds[:, 0]


def doubts(odds: Tensor) -> Tensor:
    """The parts of a price's squared error: how far its scenarios lie from it, and how open it is.

    The second stands for what deeper searches of earlier plies would have changed.
    """
    price = mean_odds(odds)
    moves = (odds - price[:, None]).abs().amax(-1)
    return torch.stack([(CHANCES * moves**2).sum(-1), (1 - (price**2).sum(-1)) ** 2], -1)
