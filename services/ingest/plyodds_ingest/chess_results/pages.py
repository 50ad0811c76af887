"""Telling the pages apart, and reading a team event's three lists.

Columns differ between events, so they are found by label.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from plyodds_common.tournament.model import MAX_TEAMS
from plyodds_common.tournament.notation import read_fide_id
from plyodds_ingest.chess_results.blank_labels import with_labels
from plyodds_ingest.chess_results.cells import (
    RATING_LABELS,
    Row,
    check_once,
    filled,
    labels_of,
    player,
    records,
    team_name,
    text_under,
    unknown_if_wrong,
    whole,
)
from plyodds_ingest.chess_results.grid import Grid, PageError
from plyodds_ingest.chess_results.individual_pages import individual_kind, read_individual_page
from plyodds_ingest.chess_results.model import INDIVIDUAL_KINDS, Entrant, Kind, Page, PairedTeam
from plyodds_ingest.chess_results.round_pages import heads_a_match, read_round_pages
from plyodds_ingest.tables.teams import idle_status

_RANKED_AFTER = re.compile(r"after Round (\d{1,3})|after (\d{1,3}) Rounds", re.I)
_ROWS_BEFORE_LABELS = 40  # an export begins with the tournament's details


class UnknownPageError(PageError):
    """A table is none of the pages that are read."""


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
            "not those of a list, a round or a crosstable in English"
        )
    page = Page(
        kind[0], title=grid.headings[0] if grid.headings[1:] else None, updated=grid.updated
    )
    if page.kind in INDIVIDUAL_KINDS:
        page.rounds = grid.rounds
        read_individual_page(page, grid.rows, kind[1])
        return _within_limit([page])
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
        if individual := individual_kind(labels):
            return individual, at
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
    if any(len(page.players) > MAX_TEAMS for page in pages):
        raise PageError(f"it has more than the limit of {MAX_TEAMS} players")
    return pages


def _read_teams(page: Page, rows: Sequence[Row]) -> None:
    for record in records(rows):
        name, number = team_name(text_under(record, "team")), whole(text_under(record, "sno", "no"))
        if not idle_status(name):
            page.teams.append(PairedTeam(name, number, text_under(record, "fed")))
    check_once(page.teams)


def _read_players(page: Page, rows: Sequence[Row]) -> None:
    for record in records(rows, "|".join(RATING_LABELS)):
        name, rating = text_under(record, "name"), text_under(record, *RATING_LABELS)
        fide_id = unknown_if_wrong(
            page, f"{name}'s FIDE id", text_under(record, "fideid"), read_fide_id
        )
        more = {"fide_id": fide_id, "team": text_under(record, "team")}
        listed = player(page, name, rating, text_under(record, "title")).model_copy(update=more)
        page.entrants.append(
            Entrant(listed, record["name"].player, whole(text_under(record, "bo")))
        )


def _read_ranks(page: Page, rows: Sequence[Row]) -> None:
    rank = 1
    for record in records(rows, "rk"):
        rank = whole(text_under(record, "rk")) or rank  # a blank repeats the rank above
        side = PairedTeam(team_name(text_under(record, "team")), whole(text_under(record, "sno")))
        page.ranks.append((side, rank))
