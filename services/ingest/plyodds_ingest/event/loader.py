"""Loading an EVENT: an event.toml, a PGN, a TRF, a table of players, or a folder."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal

from plyodds_common.chess.names import fold, slug
from plyodds_common.errors import InputError
from plyodds_common.tournament.checks import what_odds_lack
from plyodds_common.tournament.event_file import USUAL_START, EventFile
from plyodds_common.tournament.model import Tournament
from plyodds_common.tournament.plan import FORMATS
from plyodds_common.tournament.preset import PRESETS
from plyodds_ingest.chess_results.to_tournament import OfficialRecord
from plyodds_ingest.event.assemble import assemble
from plyodds_ingest.event.downloads import (
    broadcast_file,
    finished_games,
    official_record,
    round_at,
    round_of_games,
)
from plyodds_ingest.event.locate import address_in, event_file, own_name
from plyodds_ingest.event.overrides import Overrides
from plyodds_ingest.event.plain_format import with_plain_format
from plyodds_ingest.individual.ties import Misfit
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_ingest.pgn.to_tournament import why_not_an_olympiad
from plyodds_ingest.tables.squads import (
    PlayerList,
    read_player_list,
)
from plyodds_ingest.trf.reader import read_trf

log = logging.getLogger(__name__)

MAX_GAMES = 40_000  # more than the largest tournament has
_MAX_PGN_BYTES = 256 * 2**20
_MOST_LEFT_OVER = 3  # games, of a PGN that is plainly a round robin
_UNKNOWN_TIEBREAKS = (
    "it has Armageddons, a second stage or play-offs whose rules are not known; give them "
    "with --preset, such as norway-chess or gct-rapid-blitz, or in an event.toml"
)


@dataclass(frozen=True)
class Event:
    """All that was loaded for an EVENT: its file, its games, and its tournament if it has one."""

    path: Path
    id: str
    name: str
    file: EventFile
    games: Sequence[PgnGame]  # all of them; those that score have the tournament's names and rounds
    tournament: Tournament | None
    unsupported: str | None  # why there is no tournament
    birth_years: PlayerList
    overrides: Overrides
    seats: Mapping[str, PgnGame] = field(default_factory=dict)  # by the id of their boards
    swapped: Collection[str] = ()  # boards whose colours are not the line-up's
    warnings: Sequence[str] = ()  # what had to be assumed, or left out
    numbers_known: bool = False  # starting numbers were given or shown, not worked out from ratings
    named_round: int | None = None  # by the address that it was loaded from

    @cached_property
    def year(self) -> int | None:
        return self.tournament.rules.year if self.tournament else _year(self.file, self.games, "")

    def required_tournament(self) -> Tournament:
        if self.tournament is None:
            raise InputError(f"{self.path} has no standings or title odds: {self.unsupported}")
        return self.tournament

    def warn_of_odds(self, tournament: Tournament) -> None:
        """Say what title odds on it will lack."""
        for warning in () if self.file.synthetic else what_odds_lack(tournament):
            log.warning("%s", warning)

    def start_of(self, number: int) -> datetime:
        """When a round began: as the event file says, or else at noon UTC on its games' date."""
        if given := self.file.starts.get(number):
            return given if given.tzinfo else given.replace(tzinfo=UTC)
        days = Counter(
            g.day for g in self.games if g.day and g.round_and_table[0] in (number, None)
        )
        if days:
            return datetime.combine(days.most_common(1)[0][0], USUAL_START)
        return datetime.combine(date(self.year or 2000, 1, 1) + timedelta(number - 1), USUAL_START)


def load_event(
    path: Path,
    ratings: Path | None = None,
    birth_years: Path | None = None,
    replayed: int | Literal["last"] | None = None,
    preset: str | None = None,
) -> Event:
    """A broadcast's games are fetched only for a round to be `replayed`, or for want of others."""
    number = replayed if isinstance(replayed, int) else None
    if address := address_in(path):
        file, tours = broadcast_file([address], preset)
        number, path = number or round_at(address, tours), Path(file.name or address)
    else:
        file = event_file(path, preset)
    given = {"ratings": ratings or file.ratings, "birth_years": birth_years or file.birth_years}
    file = file.model_copy(update=given)
    record = official_record(file)
    games = _read_games(file.pgn)
    official = bool(record or file.tables or file.trf)
    if file.lichess and not file.pgn and (replayed or not (official or file.players)):
        games = finished_games(file, number, official)
    guessed = bool(address and file.states_rules and not preset)
    event = build_event(path, file, games, record, guessed)
    for warning in event.warnings:
        log.warning("%s", warning)
    unused = event.overrides.unused(event.tournament, (str(game.number) for game in games))
    if unused:
        raise InputError(f"{path}: the override {unused[0]!r} names no game or match")
    if address and file.has_ties and not isinstance(replayed, int):
        number = round_of_games(address, event.seats.values()) or number
    return replace(event, named_round=number)


def build_event(
    path: Path,
    file: EventFile,
    games: Sequence[PgnGame],
    record: OfficialRecord | None = None,
    guessed: bool = False,
) -> Event:
    """Each of `games` must have a number of its own. `guessed` rules need not fit them."""
    titles = Counter(game.tags["event"] for game in games if fold(game.tags.get("event", "")))
    official = record or (read_trf(file.trf) if file.trf else None)
    title = (official and official.title) or (titles.most_common(1)[0][0] if titles else None)
    name = file.name or (None if file.tables else title) or own_name(path)
    ages = (
        read_player_list(file.birth_years, "birth_year", file.aliases)
        if file.birth_years
        else PlayerList([])
    )
    unsupported = (record and record.unsupported) or _why_unsupported(file, games, bool(official))
    overrides, event_id = Overrides.of(file.overrides), file.id or slug(name) or "event"
    event = Event(path, event_id, name, file, games, None, unsupported, ages, overrides)
    year = file.year or (official and official.year) or _year(file, games, name)
    if not year and file.players and not (games or file.has_official_source):
        year = datetime.now(UTC).year  # a bare field is of an event that is still to come
    numbers_games = any(key.isdecimal() for key in file.overrides)  # as only loose games are
    unstated = unsupported and file.pgn and not (official or file.format or numbers_games)
    plain = with_plain_format(file, games) if unstated else None
    if unsupported and not plain:
        return event
    try:
        made = assemble(path, plain[0] if plain else file, games, official, year, ages.with_age)
    except InputError as error:
        # The first release priced the games of any other format, so these may not be refused.
        lenient = plain or guessed or (file.format in ("swiss", "knock-out") and not file.stages)
        if not (lenient or isinstance(error, Misfit)):
            raise
        return replace(event, unsupported=unsupported or re.sub(r"^\S+: ", "", str(error)))
    if plain and made.left_over > _MOST_LEFT_OVER:
        return replace(event, unsupported=_UNKNOWN_TIEBREAKS)
    scoring = {game.number: game for game in made.games}
    return replace(
        event,
        games=[scoring.get(game.number, game) for game in games],
        tournament=made.tournament,
        seats=made.seats,
        swapped=made.swapped,
        unsupported=None,
        warnings=[*(plain[1:] if plain else ()), *made.warnings],
        numbers_known=made.numbers_known,
    )


def _read_games(paths: Sequence[Path]) -> list[PgnGame]:
    """They are numbered right through, and each file is a part."""
    games: list[PgnGame] = []
    for part, path in enumerate(paths):
        own = islice(read_pgn(path, _MAX_PGN_BYTES), MAX_GAMES + 1 - len(games))
        before = len(games)
        games += (replace(g, number=before + g.number, part=part) if part else g for g in own)
        if len(games) > MAX_GAMES:
            raise InputError(f"{path} has more games than the limit of {MAX_GAMES:,} for one event")
    return games


def _why_unsupported(file: EventFile, games: Sequence[PgnGame], recorded: bool) -> str | None:
    if file.format and file.format not in FORMATS:
        return f"the format {file.format!r} is not one of {', '.join(FORMATS)}"
    if recorded or file.tables or file.states_rules:
        return None
    if file.players and not games:
        return f"a table of players needs a format, or one of --preset {', '.join(PRESETS)}"
    return why_not_an_olympiad(games)


def _year(file: EventFile, games: Sequence[PgnGame], name: str) -> int | None:
    dated = Counter(game.year for game in games if game.year).most_common(1)
    named = re.search(r"(?<!\d)(19|20)\d\d(?!\d)", name)
    return file.year or (dated[0][0] if dated else int(named[0]) if named else None)
