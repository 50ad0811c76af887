"""A table's header: which column each of our names stands for."""

import difflib
import logging
from collections.abc import Collection, Sequence

from plyodds_common.chess.names import fold

log = logging.getLogger(__name__)

# As FIDE, Chess-Results and pairing programs head the same columns.
_OTHER_NAMES = {
    "birth_year": "born bday birthday yob yearofbirth birthdate dateofbirth",
    "blitz_rating": "blitz brtng",
    "fed": "federation",
    "fide_id": "fide fideno fidenumber idnumber",
    "name": "player playername",
    "rank": "rk",
    "rapid_rating": "rapid rrtng",
    "rating": "rtg rtgi elo fiderating srtng",
    "round": "rd",
    "team": "teamname",
    "team_no": "teamnumber",
}


class Header:
    """A row of column names, compared without case, accents, spaces or punctuation."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.keys = [_key(cell) for cell in cells]
        self._cells = cells
        self._places: dict[str, list[int]] = {}
        for at, key in enumerate(self.keys):
            self._places.setdefault(key, []).append(at)
        self._found: dict[str, list[int]] = {}

    def places(self, column: str) -> list[int]:
        """Where a column stands: usually once, or nowhere. `a|b` asks for a, or else b."""
        if column not in self._found:
            names = (
                n for each in column.split("|") for n in (each, *_OTHER_NAMES.get(each, "").split())
            )
            self._found[column] = next(filter(None, (self._places.get(_key(n)) for n in names)), [])
        return self._found[column]

    def missing(self, columns: Collection[str]) -> list[str]:
        return [column.partition("|")[0] for column in columns if not self.places(column)]

    def warn_of_misspellings(
        self, source: str, required: Collection[str], optional: Collection[str]
    ) -> None:
        used = {at for column in (*required, *optional) for at in self.places(column)}
        unused = {key: self._cells[at] for at, key in enumerate(self.keys) if at not in used}
        for column in self.missing(optional):
            for close in difflib.get_close_matches(_key(column), unused, n=1, cutoff=0.83):
                log.warning(
                    "%s: the column %r is not read; did you mean %s?", source, unused[close], column
                )


def _key(name: str) -> str:
    return fold(name[:100]).replace(" ", "")
