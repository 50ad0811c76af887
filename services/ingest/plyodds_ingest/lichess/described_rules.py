"""An event's rules, as far as its broadcast's name and its organiser's description give them."""

import re
from typing import Any

from plyodds_common.chess.names import fold
from plyodds_common.tournament.model import MAX_ROUNDS
from plyodds_common.tournament.stages import PLAYOFF
from plyodds_ingest.event.known_events import preset_named
from plyodds_ingest.lichess.wire import TourHeading

# In the order in which they are tried.
_FORMATS = {
    "swiss": r"swiss",
    "double-round-robin": r"double round robin",
    "round-robin": r"round robin",
    "knock-out": r"knock ?out|single elimination",
    "match": r"\d+ game match",
}
_OUT_OF_REACH = re.compile(r"team|group|pool|double elimination")
_LENGTH = re.compile(r"(\d+) (?:round swiss|game match)")


def described_rules(tour: TourHeading) -> dict[str, Any]:
    """Keys of an event file. None of them, unless the description leaves no doubt of the format."""
    said = fold(tour.info.format or "")
    formats = [name for name, words in _FORMATS.items() if re.search(words, said)]
    if not formats or _OUT_OF_REACH.search(said):
        return {}
    name, length = formats[0], _LENGTH.search(said)
    keys: dict[str, Any] = {"format": name}
    if length and 1 <= int(length[1]) <= MAX_ROUNDS:
        keys["rounds"] = int(length[1])
    elif name == "match":
        return {}
    if preset := preset_named(tour.name, name):
        return {"preset": preset} | keys
    # A Swiss is often relayed only in part, and a knock-out's ties have rules of their own.
    if {"swiss", "knock-out"} & set(formats):
        return {}
    return keys | {"tiebreaks": (PLAYOFF,)}
