"""What the simulator needs of a tournament format."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:  # a scenario asks its format for pairings
    from plyodds_common.ratings.model import Floats
    from plyodds_common.tournament.model import RoundSheet, Tournament
    from plyodds_simulator.formats.outputs import Outputs
    from plyodds_simulator.model.scenario import RoundOdds, Scenario

    # Fills `Outputs` with runs, given the seed and the first run's number. Threads share it.
    PlayRuns = Callable[[int, int, Outputs], None]


class Format(Protocol):
    """A way to pair, score, rank and play out an event. Teams are in starting order."""

    points_step: float  # what one unit of a run's points is worth

    def most_points(self, tournament: Tournament) -> int:
        """That a team can end with, in those units."""

    def last_round(self, tournament: Tournament) -> int:
        """The last that can still be told: a play-off counts once it is certain."""

    def pair(self, tournament: Tournament) -> RoundSheet:
        """The first unfinished round, whose pairings are not published. Empty if unknown."""

    def score(self, tournament: Tournament, points: Floats) -> None:
        """Fill in the points [round, team] that each round's finished matches gave."""

    def rank(self, tournament: Tournament) -> tuple[Any, Sequence[Any]]:
        """Each team's key, on which higher is better, and the columns of `RankedTeam`."""

    def runner(self, scenario: Scenario, odds: RoundOdds, drawn_from: Floats) -> PlayRuns:
        """Runs draw the current round from `drawn_from`, and are weighted back to `odds`."""
