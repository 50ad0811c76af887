"""Each tie-break that an event may name, with its articles of C.07."""

from dataclasses import dataclass

from plyodds_common.chess.names import suggestion
from plyodds_common.errors import InputError
from plyodds_common.tournament.stages import BY_RATINGS, PLAYOFF

# How a tie-break is worked out. Those before DIRECT_ENCOUNTER give each player a value.
BUCHHOLZ, SONNEBORN, WINS, BLACK_WINS, MEAN_RATING, MEAN_PERFORMANCE = range(6)
DIRECT_ENCOUNTER, PLAYING_OFF, LOTS = range(6, 9)


@dataclass(frozen=True)
class Tiebreak:
    """A way to part players who are level on points."""

    name: str
    articles: str
    method: int
    lowest_cut: int = 0  # how many of its terms are left out
    highest_cut: int = 0

    @property
    def has_values(self) -> bool:
        return self.method < DIRECT_ENCOUNTER

    @property
    def needs_ratings(self) -> bool:
        return self.name in BY_RATINGS

    @property
    def unit(self) -> float:
        """What one step of its whole-number values is worth."""
        return {BUCHHOLZ: 0.5, SONNEBORN: 0.25}.get(self.method, 1)


TIEBREAKS = {
    each.name: each
    for each in (
        Tiebreak(PLAYOFF, "3", PLAYING_OFF),
        Tiebreak("lots", "4.2", LOTS),
        Tiebreak("direct-encounter", "6", DIRECT_ENCOUNTER),
        Tiebreak("wins", "7.1", WINS),
        Tiebreak("wins-with-black", "7.4", BLACK_WINS),
        Tiebreak("buchholz", "8.1", BUCHHOLZ),
        Tiebreak("buchholz-cut-1", "8.1, 14.1", BUCHHOLZ, lowest_cut=1),
        Tiebreak("buchholz-cut-2", "8.1, 14.2", BUCHHOLZ, lowest_cut=2),
        Tiebreak("buchholz-median-1", "8.1, 14.3", BUCHHOLZ, lowest_cut=1, highest_cut=1),
        Tiebreak("sonneborn-berger", "9.1", SONNEBORN),
        Tiebreak("aroc-1", "10.1, 14.1", MEAN_RATING, lowest_cut=1),
        Tiebreak("opponents-performance", "10.4", MEAN_PERFORMANCE),
    )
}


def tiebreak(name: str) -> Tiebreak:
    if name not in TIEBREAKS:
        raise InputError(f"no tie-break is named {name!r}{suggestion(name, TIEBREAKS)}")
    return TIEBREAKS[name]
