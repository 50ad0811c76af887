"""Loading an EVENT: an event.toml, a PGN, or a folder of tables."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from plyodds_common.chess.names import fold, slug
from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.model import (
    Format,
    Match,
    Tournament,
)
from plyodds_ingest.chess_results.to_tournament import OfficialRecord
from plyodds_ingest.event.assemble import assemble_tournament, warn_of_gaps
from plyodds_ingest.event.downloads import broadcast_file, finished_games, official_record, round_at
from plyodds_ingest.event.locate import address_in, event_file, own_name
from plyodds_ingest.event.overrides import Overrides, with_results
from plyodds_ingest.event.seating import Roster, seat
from plyodds_ingest.event.speed import with_time_control
from plyodds_ingest.pgn.game import PgnGame, read_pgn
from plyodds_ingest.pgn.to_tournament import why_not_an_olympiad
from plyodds_ingest.tables.squads import (
    PlayerList,
    read_player_list,
    with_players,
)

log = logging.getLogger(__name__)

_NOON = time(12, tzinfo=UTC)


@dataclass(frozen=True)
class Event:
    path: Path
    id: str
    name: str
    file: EventFile
    games: Sequence[PgnGame]
    tournament: Tournament | None
    unsupported: str | None  # why there is no tournament
    birth_years: PlayerList
    overrides: Overrides
    seats: Mapping[str, PgnGame]  # by the id of their boards
    swapped: Collection[str]  # boards whose colours are not the line-up's
    named_round: int | None = None  # by the address that it was loaded from

    @property
    def numbers_known(self) -> bool:
        """Whether starting numbers were given, rather than worked out from ratings."""
        return bool(self.file.tables or self.file.chess_results or self.file.saved_pages)

    @cached_property
    def year(self) -> int | None:
        return self.tournament.rules.year if self.tournament else _year(self.file, self.games, "")

    def required_tournament(self) -> Tournament:
        if self.tournament is None:
            raise InputError(f"{self.path} has no standings or title odds: {self.unsupported}")
        return self.tournament

    def start_of(self, number: int) -> datetime:
        """When a round began: as the event file says, or else at noon UTC on its games' date."""
        if given := self.file.starts.get(number):
            return given if given.tzinfo else given.replace(tzinfo=UTC)
        days = Counter(
            g.day for g in self.games if g.day and g.round_and_table[0] in (number, None)
        )
        if days:
            return datetime.combine(days.most_common(1)[0][0], _NOON)
        return datetime.combine(date(self.year or 2000, 1, 1) + timedelta(number - 1), _NOON)


def load_event(
    path: Path,
    ratings: Path | None = None,
    birth_years: Path | None = None,
    replayed: int | Literal["last"] | None = None,
) -> Event:
    """A broadcast's games are fetched only for a round to be `replayed`, or for want of others."""
    number = replayed if isinstance(replayed, int) else None
    if address := address_in(path):
        file, tours = broadcast_file([address])
        number, path = number or round_at(address, tours), Path(file.name or address)
    else:
        file = event_file(path)
    given = {"ratings": ratings or file.ratings, "birth_years": birth_years or file.birth_years}
    file = file.model_copy(update=given)
    record = official_record(file)
    games = list(read_pgn(file.pgn)) if file.pgn else []
    official = bool(record or file.tables)
    if file.lichess and not file.pgn and (replayed or not official):
        games = finished_games(file, number, official)
    event = build_event(path, file, games, record)
    unused = event.overrides.unused(event.tournament, (str(game.number) for game in games))
    if unused:
        raise InputError(f"{path}: the override {unused[0]!r} names no game or match")
    return replace(event, named_round=number)


def build_event(
    path: Path,
    file: EventFile,
    games: Sequence[PgnGame],
    record: OfficialRecord | None = None,
    quiet: bool = False,
) -> Event:
    titles = Counter(game.tags["event"] for game in games if fold(game.tags.get("event", "")))
    title = record.title if record else titles.most_common(1)[0][0] if titles else None
    name = file.name or (None if file.tables else title) or own_name(path)
    ages = (
        read_player_list(file.birth_years, "birth_year", file.aliases)
        if file.birth_years
        else PlayerList([])
    )
    unsupported = (record and record.unsupported) or _why_unsupported(file, games, bool(record))
    overrides, tournament = Overrides.of(file.overrides), None
    seats: dict[str, PgnGame] = {}
    swapped: set[str] = set()
    if not unsupported:
        year = file.year or (record and record.year) or _year(file, games, name)
        tournament = assemble_tournament(path, file, games, record, year)
        tournament = with_time_control(tournament, file.time_control, games, quiet)
        if not (file.tables or record or quiet):
            warn_of_gaps(tournament)
        tournament, seats, swapped = _seated(tournament, games, file.aliases, quiet)
        tournament = overrides.applied(with_players(tournament, ages.with_age))
    event_id = file.id or slug(name) or "event"
    return Event(
        path, event_id, name, file, games, tournament, unsupported, ages, overrides, seats, swapped
    )


def _why_unsupported(file: EventFile, games: Sequence[PgnGame], recorded: bool) -> str | None:
    if file.format and file.format not in get_args(Format):
        return f"the format {file.format!r} is not one of {', '.join(get_args(Format))}"
    return None if recorded or file.tables or file.format else why_not_an_olympiad(games)


def _year(file: EventFile, games: Sequence[PgnGame], name: str) -> int | None:
    dated = Counter(game.year for game in games if game.year).most_common(1)
    named = re.search(r"(?<!\d)(19|20)\d\d(?!\d)", name)
    return file.year or (dated[0][0] if dated else int(named[0]) if named else None)


def _seated(
    tournament: Tournament, games: Sequence[PgnGame], aliases: Mapping[str, str], quiet: bool
) -> tuple[Tournament, dict[str, PgnGame], set[str]]:
    """A past game's result counts where its board has none."""
    roster, by_round = Roster(tournament, aliases), defaultdict(list)
    for game in games:
        by_round[game.round_and_table[0]].append(game)
    seatings = [seat(n, s, by_round[n], roster) for n, s in enumerate(tournament.rounds, start=1)]
    seats = {name: game for seating in seatings for name, game in seating.games.items()}
    if not quiet and (strays := [game for seating in seatings for game in seating.unmatched]):
        log.warning(
            "%d games fit no board, such as %s; see `aliases`", len(strays), strays[0].label
        )

    def finished(match: Match) -> Match:
        open_boards = [b.game for b in match.boards if b.result == "*" and b.game in seats]
        return with_results(match, {name: seats[name].result for name in open_boards})

    rounds = tuple(
        each.sheet.model_copy(update={"matches": tuple(map(finished, each.sheet.matches))})
        for each in seatings
    )
    swapped = {name for seating in seatings for name in seating.swapped}
    return replace(tournament, rounds=rounds), seats, swapped
