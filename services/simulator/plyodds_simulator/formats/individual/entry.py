"""One stage with its entrants."""

from dataclasses import dataclass

from plyodds_common.tournament.model import RoundSheet
from plyodds_common.tournament.stages import Stage
from plyodds_simulator.model.tie_odds import TieRules


@dataclass(frozen=True)
class Entry:
    """A stage, those who enter it, and its rounds so far. A seat is a place in `names`."""

    index: int  # in `Rules.plan`
    stage: Stage
    ties: TieRules
    names: tuple[str, ...]  # best first
    first: int | None = None  # its first round's index; None if the entrants differ between runs
    sheets: tuple[RoundSheet, ...] = ()

    @property
    def finished(self) -> int:
        """How many rounds there are up to its last finished one."""
        return max((n for n, sheet in enumerate(self.sheets, start=1) if sheet.finished), default=0)

    def at(self, played: int) -> int | None:
        """The index in the event of the round that follows so many of this stage."""
        return None if self.first is None else self.first + played
