"""How much more often than their ratings say each player draws."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import MAXYEAR

from plyodds_common.chess.names import fold
from plyodds_common.tournament.model import Player

# By player: (the first year it applies to, the shift in the log-odds of a draw), oldest first.
DrawTendencies = Mapping[str, Sequence[tuple[int, float]]]

TENDENCY_RATING = 2400  # below it a name is too likely to be a namesake's


def player_key(name: str) -> str:
    """Surname and initial, which is all that many sources give."""
    surname, comma, given = name.partition(",")
    return f"{fold(surname)} {fold(given)[:1]}".strip() if comma else _without_comma(fold(name))


def _without_comma(name: str) -> str:
    first, _, rest = name.partition(" ")
    return f"{first} {rest[:1]}".strip()


def draw_tendency(tendencies: DrawTendencies, player: Player, year: int | None) -> float:
    """From games in earlier years only. An unknown player, or year, gets the mean."""
    if year is None or (player.rating or 0) < TENDENCY_RATING:
        return 0
    steps = tendencies.get(player_key(player.name), ())
    known = bisect_right(steps, year, key=lambda step: step[0])
    return steps[known - 1][1] if known else 0


def recorded_tendency(tendencies: DrawTendencies, player: Player, year: int | None) -> float:
    """The same, but also for a name with the surname last, and for a list that has no year."""
    given, _, surname = player.name.rpartition(" ")
    if "," not in player.name and player_key(player.name) not in tendencies:
        player = player.model_copy(update={"name": f"{surname}, {given}"})
    return draw_tendency(tendencies, player, year or MAXYEAR)
