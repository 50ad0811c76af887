"""Working out blank column labels from what stands under them.

For a time in 2026 the site's exports had no label but `No.`. A column is labelled only if one
reading fits; otherwise the page is left as it is, and so refused.
"""

import re
from collections.abc import Sequence
from itertools import groupby

from plyodds_ingest.chess_results.cells import Row, filled
from plyodds_ingest.chess_results.grid import Cell

_Column = Sequence[str]

_CODE = re.compile(r"[A-Z]{1,4} ?\d{0,2}")
_TITLE = re.compile(r"[WA]?[GIFCN]M")


def with_labels(rows: Sequence[Row], ranking: bool) -> list[Row]:
    """The rows, with the blanks filled in above each run of numbered rows."""
    out: list[Row] = []
    for is_data, run in groupby(rows, lambda row: _is_data(row, ranking)):
        own = list(run)
        width = max(map(len, own))
        if is_data:
            has_header = bool(out) and len(out[-1]) == width and _is_header(out[-1])
            given = [cell.text for cell in out.pop()] if has_header else [""] * width
            columns = [[row[at].text for row in own if at < len(row)] for at in range(width)]
            found = _labels(columns, ranking)
            out.append([Cell(label or found.get(at, "")) for at, label in enumerate(given)])
        out += own
    return out


def _is_data(row: Row, ranking: bool) -> bool:
    tied = ranking and not row[0].text and any(cell.text.isdecimal() for cell in row)
    return filled(row) > 1 and (row[0].text.isdecimal() or tied)


def _is_header(row: Row) -> bool:
    return row[0].text in ("", "No.", "SNo", "Rk.")


def _labels(columns: Sequence[_Column], ranking: bool) -> dict[int, str]:
    names = [at for at, column in enumerate(columns) if _holds_names(column)]
    colons = [at for at, column in enumerate(columns) if set(column) - {""} == {":"}]
    if colons:
        score = {colons[0] - 1: "Res.", colons[0]: ":", colons[0] + 1: "Res."}
        return {0: "No.", **score, **dict.fromkeys(names, "Team")} if len(names) == 2 else {}
    if ranking:
        return {0: "Rk.", names[0]: "Team"} if len(names) == 1 else {}
    ratings, ids = _numbered(columns, 1000, 3500), _numbered(columns, 10**5, 10**10)
    before = [at for at in names if not ratings or at < ratings[0]]
    if len(before) != 1:
        return {}
    name = columns[before[0]]
    teams = [at for at in names if at > before[0] and _repeats(columns[at])]
    boards = _numbered(columns, 2, 20)
    if ratings and teams and (ids or boards):
        team = max(teams, key=lambda at: len(set(columns[at])))
        extra = {at: label for label, ats in (("FideID", ids), ("Bo.", boards)) for at in ats[-1:]}
        return {0: "No.", before[0]: "Name", ratings[0]: "Rtg", team: "Team", **extra}
    if ids or 2 * sum("," in each for each in name) > len(name):  # people, with no teams
        return {}
    codes = (at for at, column in enumerate(columns) if _holds_federations(column))
    return {next(codes, 0): "FED", 0: "No.", before[0]: "Team"}


def _holds_names(column: _Column) -> bool:
    worded = [text for text in column if re.search(r"[^\W\d_½]", text)]
    return bool(worded) and not all(_CODE.fullmatch(text) or text == "bye" for text in worded)


def _holds_federations(column: _Column) -> bool:
    codes = [text for text in column if text]
    lettered = all(re.fullmatch(r"[A-Z]{3}", text) for text in codes)
    return bool(codes) and lettered and not all(map(_TITLE.fullmatch, codes))


def _repeats(column: _Column) -> bool:
    return all(column) and 2 * len(set(column)) <= len(column)


def _numbered(columns: Sequence[_Column], least: int, most: int) -> list[int]:
    """The columns, after the first, of whole numbers whose largest lies in this range."""
    numeric = (
        (at, max(int(text or 0) for text in column))
        for at, column in enumerate(columns)
        if at and all(re.fullmatch(r"\d{0,10}", text, re.A) for text in column)
    )
    return [at for at, largest in numeric if least <= largest <= most]
