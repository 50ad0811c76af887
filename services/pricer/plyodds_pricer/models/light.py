"""The ONNX model, and what it says about itself."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnxruntime
from pydantic import ValidationError

from plyodds_common.errors import InputError
from plyodds_common.messages import SEARCH_KINDS, THREE_LINES
from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import FrozenModel
from plyodds_pricer.features.light import NAMES

CARD_KEY = "plyodds"
INPUT, PRICE, ANCHOR, ENGINE = "features", "price", "anchor", "engine"

Card = TypeVar("Card", bound=FrozenModel)


class ModelCard(FrozenModel):
    """Kept in the ONNX file's metadata."""

    format: int = 1
    version: str
    networks: str | None = None  # the version without its pricing of routs, as full models know it
    features: tuple[str, ...]
    engine: str  # whose probe it was fitted on
    probe_nodes: int
    search: str = THREE_LINES  # the kind of search that it was fitted on
    deep_engine: str | None  # None if it was fitted without deep scores
    deep_nodes: int  # the search that the deep scores are worth
    eval_scales: dict[int, float]
    draw_tendencies: dict[str, tuple[tuple[int, float], ...]]
    fitted_on: str


def open_model(path: Path, kind: type[Card], command: str) -> tuple[Any, Card]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # the engines need the cores
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        card = session.get_modelmeta().custom_metadata_map[CARD_KEY]
        return session, kind.model_validate_json(card)
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from error
    except (KeyError, ValidationError) as error:
        raise InputError(f"{path} was not made by `plyodds {command}`") from error
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise InputError(f"{path} is not an ONNX model") from error


class Model:
    def __init__(self, path: Path | None = None) -> None:
        path = path or Path(str(files("plyodds_pricer.models") / "data/light.onnx"))
        self._session, self.card = open_model(path, ModelCard, "train")
        if unknown := set(self.card.features) - set(NAMES):
            raise InputError(f"{path} needs features that this version lacks: {sorted(unknown)}")
        if self.card.search not in SEARCH_KINDS:
            raise InputError(f"{path} needs a search that this version lacks: {self.card.search}")
        self._columns = [NAMES.index(name) for name in self.card.features]

    def run(self, features: Any, outputs: Sequence[str] = (PRICE, ANCHOR)) -> list[Floats]:
        """The log-odds [row, outcome] of each output."""
        rows = np.asarray(features, np.float32)[:, self._columns]
        return [
            np.log(np.maximum(odds, 1e-9), dtype=float)
            for odds in self._session.run(outputs, {INPUT: rows})
        ]
