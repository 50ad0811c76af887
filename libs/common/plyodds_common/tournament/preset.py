"""Presets: event files that hold a known event's rules, and lie under a user's own keys."""

import re
import tomllib
from importlib.resources import files
from typing import Any

from plyodds_common.chess.names import suggestion

_FOLDER = files(__package__) / "presets"

PRESETS = tuple(sorted(each.name.removesuffix(".toml") for each in _FOLDER.iterdir()))


def hyphenated(word: Any) -> Any:
    """`Round Robin` as `round-robin`. Anything but a text is left for validation to refuse."""
    return re.sub(r"[ _]+", "-", word.strip().lower()) if isinstance(word, str) else word


def over_preset(keys: dict[str, Any], name: object) -> dict[str, Any]:
    """An event file's keys, with the preset's where it has none. Raises a `ValueError`."""
    name = hyphenated(str(name))
    if name not in PRESETS:
        raise ValueError(
            f"there is no preset {name!r}"
            + (suggestion(name, PRESETS) or f"; the presets are {', '.join(PRESETS)}")
        )
    preset = tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    merged = preset | keys | {"preset": name}
    own = keys.get("stages")
    if "stages" in preset and isinstance(own, list) and all(isinstance(s, dict) for s in own):
        merged["stages"] = _changed_stages(preset["stages"], own)
    return merged


def _changed_stages(preset: list[dict[str, Any]], own: list[dict[str, Any]]) -> Any:
    """Stages that bear the preset's names change those. A whole list of others replaces them."""
    stages = {hyphenated(stage["name"]): stage for stage in preset}
    strangers = [stage for stage in own if hyphenated(str(stage.get("name"))) not in stages]
    if strangers and all("kind" in stage for stage in own):
        return own
    if strangers:
        raise ValueError(
            f"the preset's stages are named {', '.join(repr(stage['name']) for stage in preset)}; "
            "give each of [[stages]] one of those names, or give them all a `kind`"
        )
    for stage in own:
        changed = stages[hyphenated(stage["name"])]
        changed |= stage | {"name": changed["name"]}
    return list(stages.values())
