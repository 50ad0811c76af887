"""Win, draw and loss from ratings alone. `train-ratings` and `train-players` fit every constant.

The logits are (edge, draw, −edge), so swapping the players mirrors the odds but for White's
first move.
"""

import hashlib
from functools import cache
from importlib.resources import files
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from plyodds_common.chess.names import fold
from plyodds_common.chess.time_control import GameKind
from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Play
from plyodds_common.ratings.draws import DrawTendencies
from plyodds_common.tournament.base import FrozenModel
from plyodds_common.tournament.model import Player, Tournament

Floats = NDArray[np.floating[Any]]

REFERENCE_RATING = 2400
_LEVELS = (-2.25, 1.1)  # mean ratings of 1500 to 2840; the fit says nothing beyond them
_GROWN_UP, _PAST_PEAK, _YOUNGEST, _OLDEST = 25, 30, 8, 70
_SITE_REFERENCE, _ABOVE_ANY_FIDE_RATING = 2700, 3000


def modern_rating(rating: float, year: int | None) -> float:
    """In 2024 FIDE moved every rating under 2000 up by 40% of its distance from 2000."""
    old_scale = rating < 1400 or (year is not None and year < 2024)
    return rating + 0.4 * max(2000 - rating, 0) if old_scale else rating


def has_site_ratings(play: Play) -> bool:
    highest = max(play.white.rating or 0, play.black.rating or 0)
    return play.site_ratings or highest >= _ABOVE_ANY_FIDE_RATING


def level_of(rating: Floats) -> Floats:
    """(rating − 2400) / 400, within the range that was fitted on."""
    return np.clip((rating - REFERENCE_RATING) / 400, *_LEVELS)


def age_terms(age: ArrayLike) -> tuple[Floats, Floats]:
    """Years short of being grown up, and years past one's peak."""
    years = np.clip(np.asarray(age, dtype=float), _YOUNGEST, _OLDEST)
    return np.maximum(_GROWN_UP - years, 0), np.maximum(years - _PAST_PEAK, 0)


class GameModel(FrozenModel):
    """The odds of one kind of game, from two strengths.

    Tuples are polynomials in the level, which is (mean rating − 2400) / 400.
    """

    first_move: tuple[float, float]
    slope: tuple[float, float, float]
    draw: tuple[float, float, float]
    draw_by_gap: float
    draw_by_white_lead: float
    # Rating points, for a player whose age is known.
    youth: float = 0
    ageing: float = 0
    age_offset: float = 0

    def logits(self, white: ArrayLike, black: ArrayLike) -> tuple[Floats, Floats]:
        gap = np.subtract(white, black) / 400
        level = level_of(np.add(white, black) / 2)
        edge = _polynomial(self.first_move, level) + gap * _polynomial(self.slope, level)
        closeness = self.draw_by_gap * np.hypot(gap, 0.3) + self.draw_by_white_lead * gap
        return edge, _polynomial(self.draw, level) + closeness

    def wdl(self, white: ArrayLike, black: ArrayLike) -> Floats:
        """The odds for two strengths, or arrays of them; the last axis is win, draw, loss."""
        edge, draw = self.logits(white, black)
        weights = np.exp(np.stack([edge, draw, -edge], axis=-1))
        odds: Floats = weights / weights.sum(axis=-1, keepdims=True)
        return odds

    def age_adjustment(self, age: ArrayLike) -> Floats:
        young, old = age_terms(age)
        return self.youth * young + self.ageing * old + self.age_offset


class TeamModel(FrozenModel):
    """The constants of team events. Form is in units of `edge`: 0.1 is about 25 rating points."""

    unrated: float = 1600
    form_by_level: float = 0  # its mean per 400 points; this offsets the blur of an uncertain form
    form_sd: float = 0  # at 2400
    form_sd_by_level: float = 0  # the change in its logarithm per 400 points
    match_sd: float = 0  # what one match's boards share besides form
    resting: tuple[float, ...] = (0, 0, 0, 0, 1)  # how often each sits out, strongest first


class PlayerModel(FrozenModel):
    """The constants of title odds among individuals. Form is in units of `edge`.

    `games` gives classical odds once form is known, so they are sharper than ratings' alone.
    """

    games: GameModel
    youth_by_level: float = 0  # the change in the logarithm of `games.youth` per 400 points
    unrated_lead: float = 0  # of a player with no rating over the field's mean, per 400 points
    fast_sharpness: float = 0  # the logarithm of what multiplies a fast game's `edge`
    # The logarithm of form's standard deviation, at 2400, and what is added to it.
    form: float = -9
    form_by_level: float = 0
    form_if_unrated: float = 0
    # In the log odds of a draw: the weight of a player's record, and what an event may add.
    draw_record: float = 0
    draw_sd_player: float = 0
    draw_sd_event: float = 0
    draw_records: DrawTendencies = Field(default_factory=dict, exclude=True)


class SiteScale(FrozenModel):
    """A straight line from a chess site's ratings to strengths."""

    shift: float  # at a site rating of 2700
    spread: float  # points of strength for each of the site's

    def strength(self, rating: ArrayLike) -> Floats:
        above: Floats = np.subtract(rating, _SITE_REFERENCE)
        return _SITE_REFERENCE + self.shift + self.spread * above


class RatingsModel(FrozenModel):
    """Odds from ratings. A kind of game that `fast` lacks gets the odds of `games`."""

    games: GameModel
    teams: TeamModel
    fast: dict[GameKind, GameModel] = Field(default_factory=dict)
    site_scales: dict[GameKind, SiteScale] = Field(default_factory=dict)
    kind: GameKind = Field(default="classical", exclude=True)  # that of `games`
    # Without it, individuals have the odds of single games and no form.
    players: PlayerModel | None = Field(default=None, exclude=True, repr=False)

    def for_kind(self, kind: GameKind) -> Self:
        """The model of an event whose games are all of one kind."""
        return self.model_copy(update={"games": self.game_model(kind), "kind": kind})

    def game_model(self, kind: GameKind) -> GameModel:
        return self.fast.get(kind, self.games)

    def strength(self, player: Player, year: int | None, kind: GameKind | None = None) -> float:
        """The player's rating for the kind of game, on today's scale and allowing for age."""
        rated = player.rating_for(kind or self.kind)
        if rated is None:
            return self.teams.unrated
        rating = modern_rating(rated, year)
        if year and player.birth_year:
            return rating + float(self.games.age_adjustment(year - player.birth_year))
        return rating

    def strengths(self, play: Play, kind: GameKind | None = None) -> tuple[float, float]:
        """White's and Black's; by default, for the kind of game that the time control states.

        In a team event no rating means unrated; elsewhere it is likelier just left out.
        """
        kind = kind or self._kind_of(play)
        site = self.site_scales.get(kind) if has_site_ratings(play) else None
        own: list[float | None] = []
        for player in (play.white, play.black):
            rating, strength = player.rating_for(kind), self.strength(player, play.year, kind)
            if site and rating and rating == player.rating:
                strength = float(site.strength(strength))
            own.append(strength if rating or player.team else None)
        stand_in = own[0] or own[1] or REFERENCE_RATING
        return own[0] or stand_in, own[1] or stand_in

    def before_play(self, play: Play, kind: GameKind | None = None) -> Wdl:
        kind = kind or self._kind_of(play)
        return Wdl(*self.game_model(kind).wdl(*self.strengths(play, kind)).tolist())

    def _kind_of(self, play: Play) -> GameKind:
        control = play.stated_control
        return control.kind if control else self.kind


class FittedRatings(FrozenModel):
    """The model, and for each event it was fitted on, a twin that never saw that event."""

    model: RatingsModel
    held_out: dict[str, RatingsModel]  # by the event's fingerprint
    fitted_on: str


class FittedPlayers(FrozenModel):
    """The model of individuals, and for each year it was fitted on, a twin that never saw it."""

    model: PlayerModel
    held_out: dict[int, PlayerModel]
    draw_records: DrawTendencies
    fitted_on: str

    def without(self, year: int | None) -> PlayerModel:
        model = self.held_out.get(year or 0, self.model)
        return model.model_copy(update={"draw_records": self.draw_records})


def fingerprint(tournament: Tournament) -> str:
    """The same for an event's tables and for its PGN."""
    names = sorted(fold(team.name) for team in tournament.teams)
    return hashlib.sha256(" ".join(names).encode()).hexdigest()[:12]


@cache
def shipped_ratings() -> FittedRatings:
    fitted = FittedRatings.model_validate_json(_shipped("model.json"))
    model = fitted.model.model_copy(update={"players": shipped_players().without(None)})
    return fitted.model_copy(update={"model": model})


@cache
def shipped_players() -> FittedPlayers:
    return FittedPlayers.model_validate_json(_shipped("players.json"))


def _shipped(name: str) -> bytes:
    return (files("plyodds_common.ratings") / name).read_bytes()


def _polynomial(coefficients: tuple[float, ...], x: Floats) -> Floats:
    total = np.zeros_like(x)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total
