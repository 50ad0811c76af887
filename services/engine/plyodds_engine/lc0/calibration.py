"""Fitting a network's odds to two ratings, by the Lc0 team's formulas.

The odds are read as a logistic variable that wins above 1 and loses below −1. The players' level
scales its spread, and their gap moves its centre.
"""

import math

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import Play

_WIDEST_SPREAD = 1.4
_LARGEST_GAP = 420
_SMALLEST_SHARE = 0.0001
_STAND_IN_RATING = 2400


def suits(draw_rate: float) -> bool:
    """By the net's draws in the start position. With few, the cap on spread would invent them."""
    return 0 < draw_rate < 1 and _spread(draw_rate) <= _WIDEST_SPREAD


def ratings_of(play: Play) -> tuple[int, int]:
    """White's rating, and its lead over Black's."""
    white = play.white.rating or play.black.rating or _STAND_IN_RATING
    return white, white - (play.black.rating or white)


def calibrated(odds: Wdl, rating: float, lead: float, draw_rate: float) -> Wdl:
    """Both sets of odds speak for the player who has `rating`."""
    if min(odds) <= _SMALLEST_SHARE:
        return odds
    reference, lead = _spread(draw_rate), max(min(lead, _LARGEST_GAP), -_LARGEST_GAP)
    (own_spread, own_centre), (other_spread, other_centre) = _play(rating), _play(rating - lead)
    above_loss, below_win = (math.log(1 / share - 1) for share in (odds.black, odds.white))
    spread = min(2 / (above_loss + below_win), _WIDEST_SPREAD)
    centre = (above_loss - below_win) / (above_loss + below_win)
    centre += (spread / reference) ** 2 * (own_centre - other_centre)
    spread *= math.sqrt((own_spread**2 + other_spread**2) / 2) / reference
    win, loss = (0.5 + 0.5 * math.tanh((side * centre - 1) / spread / 2) for side in (1, -1))
    return Wdl(win, max(1 - win - loss, 0), loss)


def _spread(draw_rate: float) -> float:
    return 1 / math.log((1 + draw_rate) / (1 - draw_rate))


def _play(rating: float) -> tuple[float, float]:
    """The spread and the centre that go with a rating."""
    skill = (rating + 125 * math.log1p(math.exp((2737 - rating) / 250))) / 425 - 6.75
    centre = -math.log(10) / 200 * 15 * 425 * math.log1p(math.exp(-skill) / 15)
    return 1 / (1 / 15 + math.exp(skill)), centre
