"""An individual event's crosstable, from whichever of its pages we have."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from plyodds_common.chess.names import name_key
from plyodds_common.errors import InputError
from plyodds_ingest.chess_results.model import INDIVIDUAL_KINDS, Entrant, Kind, Page, PageId
from plyodds_ingest.trf.crosstable import Crosstable, Entry, PlayerRow


def crosstable_of(pages: Mapping[PageId, Page]) -> Crosstable | None:
    """None for a team event.

    The site's crosstable counts for the rounds that it has, since a past round's own page loses
    its byes. A round robin's shows no rounds or colours, so those come from its games.
    """
    own = [page for (kind, _), page in pages.items() if kind in INDIVIDUAL_KINDS]
    if not own:
        return None
    listed, crossed = (
        {row.number: row for row in page.players} if page else {}
        for page in (pages.get((kind, 0)) for kind in (Kind.STARTING_LIST, Kind.CROSSTABLE))
    )
    rows = {n: _with_details(row, listed.get(n)) for n, row in crossed.items()} or listed
    shown = max((len(row.entries) for row in rows.values()), default=0)
    round_robin = (Kind.GAMES, 0) in pages or bool(crossed and not shown)
    warnings = []
    if later := _later_entries(own, shown, rows):
        last = max(number for entries in later.values() for number in entries)
        for number, row in rows.items():
            added = (later[number].get(each, Entry()) for each in range(shown + 1, last + 1))
            rank = row.rank if round_robin else None
            rows[number] = replace(row, entries=[*row.entries, *added], rank=rank)
        if last > shown + 1 and not round_robin:
            warnings.append("past rounds' pages leave out byes; add the crosstable, art=5")
    return Crosstable(
        list(rows.values()),
        title=next((page.title for page in own if page.title), None),
        year=next((page.year for page in own if page.year), None),
        rounds=next((page.rounds for page in own if page.rounds), None),
        round_robin=round_robin if crossed or later else None,
        warnings=warnings,
    )


def _with_details(row: PlayerRow, listed: PlayerRow | None) -> PlayerRow:
    """The list has FIDE ids and commas. An old copy of it may number the players otherwise."""
    if not listed or name_key(listed.player.name) != name_key(row.player.name):
        return row
    player = listed.player.model_copy(update={"rating": row.player.rating or listed.player.rating})
    return replace(row, player=player, federation=row.federation or listed.federation)


def _later_entries(
    pages: list[Page], shown: int, rows: dict[int, PlayerRow]
) -> defaultdict[int, dict[int, Entry]]:
    """By player and round. Players that `rows` lacks are added to it."""
    entries: defaultdict[int, dict[int, Entry]] = defaultdict(dict)
    for game in (game for page in pages for game in page.games if game.round > shown):
        white, (own, other) = _number(game.white, rows), game.points or (None, None)
        black = _number(game.black, rows) if game.black else None
        entries[white][game.round] = Entry(black, True, own, game.forfeit, table=game.table)
        if black:
            entries[black][game.round] = Entry(white, False, other, game.forfeit, table=game.table)
    return entries


def _number(seen: Entrant, rows: dict[int, PlayerRow]) -> int:
    if seen.number:
        rows.setdefault(seen.number, PlayerRow(seen.number, seen.player))
        return seen.number
    found = [
        n for n, row in rows.items() if name_key(row.player.name) == name_key(seen.player.name)
    ]
    if len(found) != 1:
        raise InputError(
            f"Chess-Results: the games give {seen.player.name} no starting number, and "
            f"{len(found) or 'no'} players on the starting list (art=0) have that name"
        )
    return found[0]
