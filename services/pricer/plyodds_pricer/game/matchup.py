"""What is known of the players before the game."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from plyodds_common.chess.names import fold
from plyodds_common.chess.time_control import GameKind
from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Play
from plyodds_common.ratings.model import RatingsModel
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


@dataclass(frozen=True, slots=True)
class Matchup:
    """The two players, as they stand for one kind of game."""

    white: float  # strengths, with age allowed for
    black: float
    edge: float  # the ratings model's logits
    draw: float
    draw_tendency: float
    odds: Wdl  # from the ratings alone

    @classmethod
    def of(
        cls, play: Play, ratings: RatingsModel, tendencies: DrawTendencies, kind: GameKind
    ) -> Self:
        white, black = ratings.strengths(play, kind)
        edge, draw = ratings.game_model(kind).logits(white, black)
        tendency = sum(draw_tendency(tendencies, p, play.year) for p in (play.white, play.black))
        odds = ratings.before_play(play, kind)
        return cls(white, black, float(edge), float(draw), tendency, odds)


EVEN_MATCHUP = Matchup(0, 0, 0, 0, 0, Wdl(1 / 3, 1 / 3, 1 / 3))
