"""The ONNX model, and what it says about itself."""

from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnxruntime
from pydantic import ValidationError

from plyodds_common.chess.time_control import GameKind
from plyodds_common.errors import InputError
from plyodds_common.messages import SEARCH_KINDS, THREE_LINES
from plyodds_common.tournament.base import FrozenModel
from plyodds_pricer.features import format_1, ply

CARD_KEY = "plyodds"
INPUT, PRICE, ANCHOR, ENGINE = "features", "price", "anchor", "engine"
MEMORY, SHOWN, ERROR, SCORE, NEXT_MEMORY = "memory", "shown", "error", "score", "next_memory"
_NAMES_BY_FORMAT = {1: format_1.NAMES, 2: ply.NAMES}

Card = TypeVar("Card", bound=FrozenModel)


class ModelCard(FrozenModel):
    """What a light model is and what it was fitted on, as kept in its ONNX file's metadata."""

    format: int = 1  # 1 prices a row of features; 2 also carries a memory from ply to ply
    version: str
    networks: str | None = None  # an earlier version, whose full models also fit this one
    features: tuple[str, ...]
    engine: str  # whose probe it was fitted on
    probe_nodes: int
    search: str = THREE_LINES  # the kind of search that it was fitted on
    deep_engine: str | None  # None if it was fitted without deep scores
    deep_nodes: int  # the search that the deep scores are worth
    eval_scales: dict[int, float]
    draw_tendencies: dict[str, tuple[tuple[int, float], ...]]
    kinds: tuple[GameKind, ...] = ("classical",)  # of game that it was fitted on enough of
    endings: bool = False  # whether known endings are priced on top of it
    fitted_on: str
    rows: str | None = None  # a digest of the training rows: the same rows and seed give one file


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
    """A light model: an ONNX file of either format, opened and checked."""

    def __init__(self, path: Path | None = None) -> None:
        path = path or Path(str(files("plyodds_pricer.models") / "data/light.onnx"))
        self.path = path
        self.session, self.card = open_model(path, ModelCard, "train")
        if self.card.format not in _NAMES_BY_FORMAT:
            raise InputError(f"{path} is of format {self.card.format}, and needs a later plyodds")
        names = _NAMES_BY_FORMAT[self.card.format]
        if unknown := set(self.card.features) - set(names):
            raise InputError(f"{path} needs features that this version lacks: {sorted(unknown)}")
        if self.card.search not in SEARCH_KINDS:
            raise InputError(f"{path} needs a search that this version lacks: {self.card.search}")
        self.columns = np.array([names.index(name) for name in self.card.features])
