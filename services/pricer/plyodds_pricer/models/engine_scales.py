"""Bringing one Stockfish version's searches to another's scale.

`benchmarks/stockfish_scale.py` measures the tables: the quantiles of each version's scores on the
same positions, in endings and in middlegames.
"""

import re
from functools import cache
from importlib.resources import files

import numpy as np
from pydantic import TypeAdapter

from plyodds_common.messages import Search
from plyodds_common.tournament.base import FrozenModel

MATERIAL = (25, 65)  # of both sides, in pawns, at which the two tables hold
_MATE_SCORES = 30_000


class Scale(FrozenModel):
    """How large one Stockfish version's scores run, and how deep its probe gets."""

    quantiles: tuple[tuple[float, ...], tuple[float, ...]]  # of a score's size, by MATERIAL
    depth: float  # the mean that a probe reaches


SCALES = TypeAdapter(dict[str, Scale])


@cache
def _measured() -> dict[float, Scale]:
    found = SCALES.validate_json((files("plyodds_pricer.models") / "data/scales.json").read_bytes())
    return {float(version): scale for version, scale in found.items()}


def _version(engine: str | None) -> float | None:
    if named := re.match(r"Stockfish (\d{1,2}(?:\.\d)?)\b", engine or ""):
        return float(named[1])
    return max(_measured()) if (engine or "").startswith("Stockfish dev") else None


@cache
def _nearest(engine: str | None) -> float | None:
    own = _version(engine)
    return None if own is None else min(_measured(), key=lambda measured: abs(measured - own))


def caveat(engine: str, fitted_on: str) -> str | None:
    """Why this engine's prices may be off, if they may."""
    if engine == fitted_on or (_nearest(fitted_on) and _version(engine) in _measured()):
        return None
    if _nearest(engine) and _nearest(fitted_on):
        return f"The scale of {engine} has not been measured, so {_nearest(engine):g}'s is used"
    return f"The model was fitted on {fitted_on} and the engine is {engine}, so prices may be off"


def on_scale_of(fitted_on: str, engine: str | None, search: Search, material: int) -> Search:
    own, wanted = _nearest(engine), _nearest(fitted_on)
    if own is None or wanted is None or own == wanted:
        return search
    return rescaled(search, material, _measured()[own], _measured()[wanted])


def rescaled(search: Search, material: int, own: Scale, wanted: Scale) -> Search:
    scores = np.array([search.recheck or 0, *search.scores, *search.by_depth])
    sizes, share = np.abs(scores), np.interp(material, MATERIAL, (0, 1))
    ending, middlegame = (
        np.interp(sizes, (0, *given, _MATE_SCORES), (0, *target, _MATE_SCORES))
        for given, target in zip(own.quantiles, wanted.quantiles, strict=True)
    )
    mapped = np.sign(scores) * (ending + share * (middlegame - ending)).round()
    recheck, *values = np.where(sizes < _MATE_SCORES, mapped, scores).astype(int).tolist()
    return search.model_copy(
        update={
            "scores": tuple(values[: len(search.scores)]),
            "by_depth": tuple(values[len(search.scores) :]),
            "recheck": None if search.recheck is None else recheck,
            "depth": max(round(search.depth * wanted.depth / own.depth), 1),
        }
    )
