"""How an event is played: stages, whose ties are series of games.

A tie is one meeting of two entrants. Its first series is always played, and each later one only
while the two are level. So a World Cup match is two classical games and then a ladder of faster
pairs, and a Norway Chess meeting is one game and then an Armageddon.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from plyodds_common.chess.time_control import GameKind, parse_time_control
from plyodds_common.tournament.base import FrozenModel

StageKind = Literal["swiss", "round-robin", "knock-out"]

PLAYOFF = "playoff"  # in a list of tie-breaks, the point at which those level for first play off
BY_RATINGS = ("aroc-1", "opponents-performance")  # tie-breaks that an unrated player rules out


class Series(FrozenModel):
    """A run of games in a tie, all at one time control. It ends early once it is decided."""

    games: int = Field(default=1, ge=1, le=32)
    time_control: str | None = None  # None: the event's
    points: tuple[float, float, float] = (1, 0.5, 0)  # for a game's win, draw and loss
    draw_odds: bool = False  # an Armageddon: Black wins a draw
    until_decided: bool = False  # it is played again for as long as the two are level
    # Who has White first, beside the game before. Within a series the colours alternate.
    colours: Literal["alternate", "same", "lots"] = "alternate"

    def kind(self, usual: GameKind) -> GameKind:
        """Which odds its games have. `usual` is for a series that states no time control."""
        control = parse_time_control(self.time_control)
        return "armageddon" if self.draw_odds else control.kind if control else usual

    def worth(self, own: float, had_white: bool) -> float:
        """What a game's 1, ½ or 0 scores here."""
        win, draw, loss = self.points
        if own == 0.5 and self.draw_odds:
            return loss if had_white else win
        return {1: win, 0.5: draw, 0: loss}[own]


class Stage(FrozenModel):
    """One part of an event. Its entrants come from the last stage that was played before it.

    A stage for `all` adds to the points so far. Any other starts from nought, and ranks its own
    entrants above everybody else. One for those `level` is a play-off: it is for those who are
    still level for first, and is skipped unless their number is within `if_level`.
    """

    kind: StageKind
    name: str | None = None
    entrants: Literal["all", "top", "level"] = "all"
    top: int | None = Field(default=None, ge=2)  # only the best so many enter
    if_level: tuple[int, int] = (2, 512)
    rounds: int | None = Field(default=None, ge=1)  # of a Swiss; the others' follow from the field
    meetings: int = Field(default=1, ge=1, le=32)  # of each two, in a round robin
    ends_when_decided: bool = False  # a match, which is a round robin of two
    tie: tuple[Series, ...] = Field(default=(Series(),), min_length=1, max_length=16)
    tiebreaks: tuple[str, ...] = ()
    # The edition of FIDE's tie-breaks. None: by the event's year.
    tiebreak_edition: Literal[2023, 2026] | None = None
    first_colour: Literal["white", "black"] = "white"  # the top seed's, until a Swiss is paired
    third_place: bool = False  # in a knock-out, the beaten semi-finalists play for it


@dataclass(frozen=True)
class TieGame:
    """A finished game of a tie: each side's 1, ½ or 0, and whether the first side had White."""

    first: float
    second: float
    first_had_white: bool


@dataclass(frozen=True)
class TieState:
    """How far a tie has got."""

    points: tuple[float, float] = (0, 0)  # in the event's own scoring
    series: int | None = 0  # that of the next game; None once the tie is over
    played: int = 0  # games of that series

    def after(self, tie: Sequence[Series], game: TieGame) -> "TieState":
        assert self.series is not None
        series, played = tie[self.series], self.played + 1
        points = (
            self.points[0] + series.worth(game.first, game.first_had_white),
            self.points[1] + series.worth(game.second, not game.first_had_white),
        )
        lead, to_play_for = abs(points[0] - points[1]), series.points[0] - series.points[2]
        if played < series.games and lead <= (series.games - played) * to_play_for:
            return TieState(points, self.series, played)
        following = self.series + (not series.until_decided)
        return TieState(points, None if lead or following == len(tie) else following)
