"""The events that have presets, by their names. Namesakes abound, so the format must agree."""

import re

from plyodds_common.chess.names import fold

_PRESETS = {
    "candidates": (r"(^|^the |fide .*)candidates\b", {"double-round-robin"}),
    "tata-steel": (r"tata steel.* (masters|challengers)", {"round-robin"}),
    "norway-chess": (r"norway chess", {"double-round-robin", "round-robin"}),
    "world-championship": (r"world (chess )?championship", {"match"}),
    "world-cup": (r"fide (women ?s )?world cup", {"knock-out"}),
    "grand-swiss": (r"fide (women ?s )?grand swiss", {"swiss"}),
}
_SIDE_EVENT = re.compile(r"rapid|blitz|qualif|freestyle|960|fischer")
_WORLD_SPEED = re.compile(r"fide world (?:rapid|blitz)")

# The fields of the round robins among them, and what each is played as.
_USUAL_FIELDS = {
    ("candidates", 8): "double-round-robin",
    ("norway-chess", 6): "double-round-robin",
    ("tata-steel", 14): "round-robin",
}


def preset_named(title: str, format_name: str) -> str | None:
    title = fold(title)
    if _WORLD_SPEED.search(title) and format_name == "swiss":
        return f"world-{re.findall('rapid|blitz', title)[-1]}"  # a section follows its festival
    if _SIDE_EVENT.search(title):
        return None
    fitting = (preset for preset, (_, formats) in _PRESETS.items() if format_name in formats)
    return next((preset for preset in fitting if re.search(_PRESETS[preset][0], title)), None)


def preset_of_field(title: str, players: int) -> str | None:
    """For a round robin, however little of it has been played."""
    usual = ((preset, name) for (preset, size), name in _USUAL_FIELDS.items() if size == players)
    return next((preset for preset, name in usual if preset_named(title, name) == preset), None)
