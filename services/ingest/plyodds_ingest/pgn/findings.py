"""What had to be assumed, or left out, in making a tournament of some games."""

from collections import defaultdict
from collections.abc import Iterable

from plyodds_ingest.pgn.game import PgnGame

_EXTRA = "Games that are taken for Armageddons or play-offs score nothing"
_CASES_SHOWN = 4


class Findings:
    """Warnings for the user, one for each kind, with its first few cases."""

    def __init__(self) -> None:
        self._cases: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self.extras: dict[int, PgnGame] = {}  # by number: the games that have no place so far

    def add(self, kind: str, case: str) -> None:
        self._cases[kind][case] = None

    def note(self, warning: str) -> None:
        """One that has no cases."""
        self._cases.setdefault(warning, {})

    def set_aside(self, *games: PgnGame) -> None:
        """They are warned of, unless a tie or a later stage takes them up."""
        self.extras |= {game.number: game for game in games}

    def take_up(self, games: Iterable[PgnGame]) -> None:
        for game in games:
            self.extras.pop(game.number, None)

    def include(self, other: "Findings") -> None:
        self.extras |= other.extras
        for kind, cases in other._cases.items():
            self._cases[kind] |= cases

    def warnings(self) -> list[str]:
        found = {kind: list(cases) for kind, cases in self._cases.items()}
        if extras := [game.brief for _, game in sorted(self.extras.items()) if not game.awaited]:
            found[_EXTRA] = extras
        return [kind + f": {listed(cases)}" * bool(cases) for kind, cases in found.items()]


def listed(cases: list[str], most: int = _CASES_SHOWN) -> str:
    more = len(cases) - most
    return "; ".join(cases[:most]) + f"; and {more:,} more" * (more > 0)
