"""Whether a new copy of a page may replace the one that we have."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from plyodds_ingest.chess_results.grid import PageError
from plyodds_ingest.chess_results.model import ROWS_SHOWN_AT_FIRST, Page, PairedTeam

_MOST_REMOVED = 0.1  # of a page's rows, in one upload
_FEW_REMOVED = 6  # so many may always go: a squad, or a match's boards


class ShorterPageError(PageError):
    """A page has lost rows or results, and does not look like an organiser's correction."""


def replacement(known: Page, new: Page) -> Page:
    """The new copy, with the byes that the site drops once the next round is paired."""
    idle = {side.name for side in (*new.byes, *new.unpaired)}
    kept = [each for each in known.pairings if not idle & {each.left.name, each.right.name}]
    had, has = _rows(replace(known, pairings=kept)), _rows(new)  # a withdrawal ends a match
    cut = len(has) == ROWS_SHOWN_AT_FIRST or has == had[: len(has)]
    if len(has) < len(had) and (cut or not _corrected(known, new, len(had), len(has))):
        raise ShorterPageError(f"it came back with {len(has)} rows in place of {len(had)}")
    before, after = _results(known), _results(new)
    if after < before - 1 and not _corrected(known, new, before, after):
        raise ShorterPageError(f"it came back with {after} results in place of {before}")
    return with_idle_teams(new, known.byes, known.unpaired)


def with_idle_teams(page: Page, byes: Sequence[PairedTeam], unpaired: Sequence[PairedTeam]) -> Page:
    """The page, with those of these teams that it does not name."""
    named = {side.name for side in page.sides}
    return replace(
        page,
        byes=page.byes + [side for side in byes if side.name not in named],
        unpaired=page.unpaired + [side for side in unpaired if side.name not in named],
    )


def _corrected(known: Page, new: Page, before: int, after: int) -> bool:
    return (
        new.newer_than(known)
        and 2 * after >= before
        and before - after <= max(_MOST_REMOVED * before, _FEW_REMOVED)
    )


def _rows(page: Page) -> list[Hashable]:
    matches = (
        (each.left.name, each.right.name, board)
        for each in page.pairings
        for board in [row.board for row in each.boards] or [0]
    )
    return [
        *(team.name for team in page.teams),
        *((each.player.name, each.player.team) for each in page.entrants),
        *(side.name for side, _ in page.ranks),
        *matches,
        *(row.player.name for row in page.players),
        *((game.round, game.white.player.name) for game in page.games if game.black),
    ]


def _results(page: Page) -> int:
    boards = sum(row.result != "*" for each in page.pairings for row in each.boards)
    games = sum(bool(game.black and game.points) for game in page.games)
    entries = (each for row in page.players for each in row.entries if each.opponent)
    games += sum(each.points is not None for each in entries) // 2
    return games or boards or sum(any(each.score or ()) for each in page.pairings)
