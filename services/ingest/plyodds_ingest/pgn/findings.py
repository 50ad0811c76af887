"""What had to be assumed, or left out, in making a tournament of some games."""

from collections import defaultdict

_CASES_SHOWN = 4


class Findings:
    """Warnings for the user, one for each kind, with its first few cases."""

    def __init__(self) -> None:
        self._cases: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def add(self, kind: str, case: str) -> None:
        self._cases[kind][case] = None

    def note(self, warning: str) -> None:
        """One that has no cases."""
        self._cases.setdefault(warning, {})

    def include(self, other: "Findings") -> None:
        for kind, cases in other._cases.items():
            self._cases[kind] |= cases

    def warnings(self) -> list[str]:
        return [
            kind + f": {listed(list(cases))}" * bool(cases) for kind, cases in self._cases.items()
        ]


def listed(cases: list[str], most: int = _CASES_SHOWN) -> str:
    more = len(cases) - most
    return "; ".join(cases[:most]) + f"; and {more:,} more" * (more > 0)
