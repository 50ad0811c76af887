"""The full tier's models. Each corrects one light model's price, from one network's view."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.ratings.model import Floats
from plyodds_common.settings import Settings
from plyodds_common.tournament.base import FrozenModel
from plyodds_pricer.endings.tablebase import Tablebase
from plyodds_pricer.features.format_1 import NAMES
from plyodds_pricer.features.full import FULL_NAMES, corrected, full_inputs
from plyodds_pricer.models.light import INPUT, Model, open_model

log = logging.getLogger(__name__)

CORRECTION = "correction"

_SAME_NET_WITHIN = 0.01  # half precision on a GPU moves its answers a little
_EASE_IN_PLIES = 8
_SCORE = NAMES.index("lead_score_coarse")


class FullCard(FrozenModel):
    """What a full model corrects and which net it reads, as kept in its file's metadata."""

    format: int = 1
    version: str
    features: tuple[str, ...]
    light: str  # the version of the model that it corrects
    net: str
    signature: tuple[float, ...]
    fitted_on: str


def net_weight(ply: Any, features: Any) -> Any:
    """None at the start, and none once the score has decided the game."""
    return (np.minimum(ply / _EASE_IN_PLIES, 1) * (1 - features[:, _SCORE] ** 2))[:, None]


class FullModel:
    """A correction to one light model's price, from one network's view of the position."""

    def __init__(self, path: Path) -> None:
        self._session, self.card = open_model(path, FullCard, "train-full")
        if unknown := set(self.card.features) - set(FULL_NAMES):
            raise InputError(f"{path} needs features that this version lacks: {sorted(unknown)}")
        self._columns = [FULL_NAMES.index(name) for name in self.card.features]

    def is_for(self, signature: Sequence[float]) -> bool:
        own = self.card.signature
        return len(own) == len(signature) and np.allclose(own, signature, 0, _SAME_NET_WITHIN)

    def odds(self, light_odds: Floats, ply: Any, features: Any, views: Any) -> Floats:
        rows = full_inputs(light_odds, features, views)[:, self._columns]
        (correction,) = self._session.run([CORRECTION], {INPUT: rows})
        odds: Floats = corrected(light_odds, net_weight(ply, features) * correction)
        return odds


@dataclass(frozen=True)
class Models:
    """The light model in use, the full models that were fitted on top of it, and the tablebase."""

    light: Model
    full: Sequence[FullModel] = ()
    tablebase: Tablebase = field(default_factory=Tablebase)

    def for_net(self, signature: Sequence[float]) -> FullModel | None:
        return next((model for model in self.full if model.is_for(signature)), None)


def load_models(settings: Settings, light_path: Path | None = None) -> Models:
    """The user's promoted models come before the shipped ones."""
    light, full = Model(light_path or settings.model), []
    for folder in (settings.models, Path(str(files("plyodds_pricer.models") / "data"))):
        for path in sorted(folder.glob("full-*.onnx")):
            model = FullModel(path)
            if model.card.light in (light.card.version, light.card.networks):
                full.append(model)
            elif folder == settings.models:
                log.warning(
                    "%s is not used: it corrects %s, and the light model is now %s. "
                    "Run `plyodds train-full` again",
                    *(path, model.card.light, light.card.version),
                )
    return Models(light, full, Tablebase.or_empty(settings) if light.card.endings else Tablebase())
