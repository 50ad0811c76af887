"""Telling a team event's five pages apart, and reading its three lists.

Columns differ between events, so they are found by label.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from plyodds_common.tournament.model import MAX_TEAMS
from plyodds_common.tournament.notation import read_fide_id
from plyodds_ingest.chess_results.blank_labels import with_labels
from plyodds_ingest.chess_results.cells import (
    RATING_LABELS,
    Row,
    check_once,
    check_width,
    filled,
    labels_of,
    player,
    team_name,
    unknown_if_wrong,
    whole,
)
from plyodds_ingest.chess_results.grid import Cell, Grid, PageError
from plyodds_ingest.chess_results.model import Entrant, Kind, Page, PairedTeam
from plyodds_ingest.chess_results.round_pages import heads_a_match, read_round_pages
from plyodds_ingest.tables.teams import idle_status

_RANKED_AFTER = re.compile(r"after Round (\d{1,3})|after (\d{1,3}) Rounds", re.I)
_ROWS_BEFORE_LABELS = 40  # an export begins with the tournament's details


class UnknownPageError(PageError):
    """A table is none of the five pages."""


def read_pages(grid: Grid) -> list[Page]:
    """Usually one; a page of pairings can hold several rounds, or none."""
    first = next((row for row in grid.rows if filled(row) > 1), None)
    if first is None:
        return []
    ranked = _RANKED_AFTER.search(" ".join(grid.headings))
    if not (kind := _kind(grid.rows, bool(ranked))):
        grid = replace(grid, rows=with_labels(grid.rows, bool(ranked)))
        kind = _kind(grid.rows, bool(ranked))
    if not kind:
        raise UnknownPageError(
            f"its columns ({', '.join(label or 'blank' for label in labels_of(first)[:20])}) are "
            "not those of a team event's page in English"
        )
    page = Page(
        kind[0], title=grid.headings[0] if grid.headings[1:] else None, updated=grid.updated
    )
    if page.kind in (Kind.PAIRINGS, Kind.BOARDS):
        return _within_limit(read_round_pages(page, grid.rows))
    if page.kind == Kind.RANKS and ranked:
        page.round = int(ranked[1] or ranked[2])
    read = {Kind.TEAMS: _read_teams, Kind.PLAYERS: _read_players, Kind.RANKS: _read_ranks}
    read[page.kind](page, [row for row in grid.rows[kind[1] :] if filled(row) > 1])
    return _within_limit([page])


def _kind(rows: Sequence[Row], ranking: bool) -> tuple[Kind, int] | None:
    """With the place of the row of labels that tells it."""
    for at, row in [each for each in enumerate(rows) if filled(each[1]) > 1][:_ROWS_BEFORE_LABELS]:
        labels = labels_of(row)
        if heads_a_match(row):
            return Kind.BOARDS, at
        if "team" not in labels:
            continue
        if ":" in labels or "res" in labels:
            return Kind.PAIRINGS, at
        if "name" in labels:
            return Kind.PLAYERS, at
        if ranking:
            return Kind.RANKS, at
        if ("no" in labels or "sno" in labels) and not {"fideid", "bo", "rk"} & set(labels):
            return Kind.TEAMS, at
    return None


def _within_limit(pages: list[Page]) -> list[Page]:
    if any(max(len(page.teams), len(page.sides)) > MAX_TEAMS for page in pages):
        raise PageError(f"it has more than the limit of {MAX_TEAMS} teams")
    return pages


def _records(rows: Sequence[Row], *needed: str) -> Iterator[dict[str, Cell]]:
    """Each row by the labels in the first. The unlabelled column before a name holds the title."""
    labels = labels_of(rows[0])
    if missing := [name for name in needed if not set(name.split("|")) & set(labels)]:
        raise PageError(f"it has no column {missing[0].split('|')[0]}")
    own = [row for row in rows[1:] if labels_of(row) != labels]
    for row in own:
        check_width(row, labels)
    places = {label: labels.index(label) for label in labels}
    if "name" in places and not labels[places["name"] - 1]:
        places["title"] = places["name"] - 1
    # Where a federation has several teams, a second column Team holds a short code.
    teams = [at for at, label in enumerate(labels) if label == "team"]
    places["team"] = max(teams, key=lambda at: sum(_name_length(row[at].text) for row in own))
    return ({label: row[at] for label, at in places.items()} for row in own)


def _name_length(text: str) -> int:
    return 0 if re.fullmatch(r"[A-Z]{2,5} ?\d?", text) else len(text)


def _text(record: dict[str, Cell], *labels: str) -> str:
    return next((record[label].text for label in labels if label in record), "")


def _read_teams(page: Page, rows: Sequence[Row]) -> None:
    for record in _records(rows):
        name, number = team_name(_text(record, "team")), whole(_text(record, "sno", "no"))
        if not idle_status(name):
            page.teams.append(PairedTeam(name, number, _text(record, "fed")))
    check_once(page.teams)


def _read_players(page: Page, rows: Sequence[Row]) -> None:
    for record in _records(rows, "|".join(RATING_LABELS)):
        name, rating = _text(record, "name"), _text(record, *RATING_LABELS)
        fide_id = unknown_if_wrong(page, f"{name}'s FIDE id", _text(record, "fideid"), read_fide_id)
        more = {"fide_id": fide_id, "team": _text(record, "team")}
        listed = player(page, name, rating, _text(record, "title")).model_copy(update=more)
        page.entrants.append(Entrant(listed, record["name"].player, whole(_text(record, "bo"))))


def _read_ranks(page: Page, rows: Sequence[Row]) -> None:
    rank = 1
    for record in _records(rows, "rk"):
        rank = whole(_text(record, "rk")) or rank  # a blank repeats the rank above
        side = PairedTeam(team_name(_text(record, "team")), whole(_text(record, "sno")))
        page.ranks.append((side, rank))
