"""Past events as lists of results in playing order, from PGNs and from tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from plyodds_common.chess.time_control import GameKind
from plyodds_common.ratings.draws import player_key
from plyodds_common.ratings.model import has_site_ratings
from plyodds_common.tournament.model import Player
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_ingest.tables.reader import read_table
from plyodds_ingest.tables.squads import PlayerList, read_player_list
from plyodds_lab.data.games import OUTCOMES, year_in_name

_MASTER = 2200  # a table of results names only strong players, so weaker namesakes are passed over


@dataclass(frozen=True, slots=True)
class PastGame:
    """A finished game, without its moves."""

    round: tuple[int, int]  # and its table, or its number in a tie; 0 where unknown
    white: Player
    black: Player
    outcome: int  # White's win, a draw or White's loss: 0, 1 or 2
    kind: GameKind = "classical"


@dataclass(frozen=True)
class PastEvent:
    """The known games of one event, in playing order."""

    name: str
    year: int
    games: tuple[PastGame, ...]


def read_history(
    pgns: Sequence[Path],
    tables: Sequence[Path],
    birth_years: Path | None,
    progress: Callable[[int], None] = lambda _: None,
) -> list[PastEvent]:
    """Each PGN is one event. A table's game that a PGN also has is counted once."""
    ages = read_player_list(birth_years, "birth_year") if birth_years else PlayerList([])
    events: list[PastEvent] = []
    for path in pgns:
        events += _from_pgn(path, cache(ages.with_age))
        progress(1)
    seen = {_identity(event.year, game) for event in events for game in event.games}
    born = _born_by_key(birth_years) if birth_years and tables else {}
    for path in tables:
        for (name, year), games in _from_table(path, born).items():
            events += _event(name, year, (g for g in games if _identity(year, g) not in seen))
        progress(1)
    return events


def _from_pgn(path: Path, with_age: Callable[[Player], Player]) -> Iterator[PastEvent]:
    games, years = [], Counter[int]()
    for game in read_pgn(path):
        people = "BOT" not in (game.white.title, game.black.title) and len(game.names) == 2
        if people and game.result in OUTCOMES and not game.unplayed:
            if has_site_ratings(game.heading):
                return
            number, part = game.round_and_table
            players = with_age(game.white), with_age(game.black)
            kind = game.opening_clocks.kind
            games.append(PastGame((number or 0, part or 0), *players, OUTCOMES[game.result], kind))
            years.update([game.year] if game.year else [])
    if year := max(years, key=years.__getitem__, default=year_in_name(path)):
        yield from _event(path.name, year, games)


def _from_table(path: Path, born: dict[str, int]) -> dict[tuple[str, int], list[PastGame]]:
    """By event and year. Two games in a day are taken to be fast, and left out."""
    columns = ["date", "event", "round", "white", "black", "white_elo", "black_elo", "result"]
    events: dict[tuple[str, int], list[PastGame]] = defaultdict(list)

    @cache
    def player(name: str, rating: int | None) -> Player:
        return Player(name=name, rating=rating or None, birth_year=born.get(player_key(name)))

    for row in read_table(path, columns):
        year, result = re.match(r"\d{4}", row.text("date") or ""), row.text("result")
        if year and result in OUTCOMES and (row.whole("games_that_day") or 1) == 1:
            number, part, *_ = (*map(int, re.findall(r"\d+", row.text("round") or "")), 0, 0)
            white, black = (
                player(row.required_text(side), row.whole(f"{side}_elo"))
                for side in ("white", "black")
            )
            game = PastGame((number, part), white, black, OUTCOMES[result])
            events[row.required_text("event"), int(year[0])].append(game)
    return events


def _born_by_key(path: Path) -> dict[str, int]:
    """Birth years by surname and initial, where those fit one master alone."""
    years = defaultdict(set)
    for row in read_table(path, ["birth_year"]):
        name, born = row.text("name"), row.whole("birth_year")
        if name and born and (row.whole("rating") or _MASTER) >= _MASTER:
            years[player_key(name)].add(born)
    return {key: own.pop() for key, own in years.items() if len(own) == 1}


def _identity(year: int, game: PastGame) -> tuple[object, ...]:
    """By ratings, which sources agree on better than on names."""
    return year, game.round[0], game.white.rating, game.black.rating, game.outcome


def _event(name: str, year: int, games: Iterable[PastGame]) -> Iterator[PastEvent]:
    if ordered := sorted(dict.fromkeys(games), key=lambda game: game.round):
        yield PastEvent(name, year, tuple(ordered))
