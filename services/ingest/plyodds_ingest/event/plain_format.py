"""The format of an event that states none, where its games leave no real doubt of it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import comb

from plyodds_common.tournament.event_file import EventFile, preset_file
from plyodds_common.tournament.model import MAX_ROUNDS
from plyodds_common.tournament.stages import PLAYOFF
from plyodds_ingest.event.known_events import preset_of_field
from plyodds_ingest.individual.parts import in_parts
from plyodds_ingest.individual.ties import in_order
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame

_MET = 0.85  # of all pairs; a Swiss stops well short of that
_SELDOM_TWICE = 10  # players; a smaller field may as well meet twice as once
_IN_STEP = 0.5  # in a Swiss, about a tenth are
_TITLE_MATCH = re.compile(r"world (?:chess )?ch(?:ampionship)?\b|\bwch\b", re.I)
_TITLE_GAMES, _WOMENS_TITLE_GAMES = 14, 12
_OTHERWISE = "For other rules, give --preset or an event.toml"


def with_plain_format(file: EventFile, games: Sequence[PgnGame]) -> tuple[EventFile, str] | None:
    """The file as if it named a round robin or a match, and a sentence that says so."""
    if len({game.tags.get("white") for game in games}) > 2 * MAX_ROUNDS:
        return None
    regular = in_parts(games, file.aliases, [], False, Findings()).regular[0]
    named = [game for game in regular if "?" not in game.names]
    size = len({name for game in named for name in game.names})
    stated = file.rounds or games[0].number_tag("eventrounds")
    if preset := preset_of_field(games[0].tags.get("event", ""), size):
        own = {key: getattr(file, key) for key in file.model_fields_set}
        return preset_file(preset, **own), (
            f"By its name and its {size} players, the event gets the preset {preset}. {_OTHERWISE}"
        )
    if size == 2:
        rounds = stated or _match_length(named)
        found = {"format": "match", "rounds": rounds} if rounds and len(named) > 1 else None
        words = f"a match of {rounds} games"
    else:
        name = _round_robin(named, size, stated)
        found = {"format": name} if name else None
        words = f"a {name} of {size} players".replace("-", " ")
    if found is None:
        return None
    return file.model_copy(update={"tiebreaks": file.tiebreaks or (PLAYOFF,)} | found), (
        f"The games are taken for {words}, with a play-off if first place is shared. {_OTHERWISE}"
    )


def _match_length(games: Sequence[PgnGame]) -> int | None:
    """A title match's usual length; or else the shortest with as many Whites for each."""
    numbers = {game.round_and_table for game in games if game.round_and_table[0]}
    if len(numbers) < len(games) or len({game.year for game in games} - {None}) > 2:
        return None  # a collection of two players' games
    played, title = (
        max(len(games), *(number or 0 for number, _ in numbers)),
        games[0].tags.get("event", ""),
    )
    if _TITLE_MATCH.search(title):
        return _WOMENS_TITLE_GAMES if "women" in title.lower() else _TITLE_GAMES
    return played + played % 2


def _round_robin(games: Sequence[PgnGame], size: int, stated: int | None) -> str | None:
    meetings = Counter(
        pair for pair, _ in {(g.names, g.round_and_table[0] or g.day) for g in games}
    )
    cycle = size - 1 + size % 2
    if size < 3 or cycle > MAX_ROUNDS:
        return None
    returned = {name for pair, times in meetings.items() if times > 1 for name in pair}
    if len(meetings) < _MET * comb(size, 2):
        single = not returned and size >= _SELDOM_TWICE and _follows_a_table(games)
        rounds = stated or cycle * single
        return {cycle: "round-robin", 2 * cycle: "double-round-robin"}.get(rounds)
    twice = stated == 2 * cycle or len(returned) >= size - size % 2
    return "double-round-robin" if twice else "round-robin"


def _follows_a_table(games: Sequence[PgnGame]) -> bool:
    """In a Berger table, nearly everybody meets the others in the same circular order."""
    opponents: dict[str, list[str]] = {}
    for game in in_order(games):
        opponents.setdefault(game.white.name, []).append(game.black.name)
        opponents.setdefault(game.black.name, []).append(game.white.name)
    near = {name for rival in opponents[games[0].white.name] for name in opponents[rival]}
    if len(near) < len(opponents) - 1:  # a festival's groups, in one file
        return False
    steps = Counter(step for own in opponents.values() for step in pairwise(own))
    return sum(times for times in steps.values() if times > 2) > _IN_STEP * steps.total()
