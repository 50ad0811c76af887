"""Finding the files, or the address, that an EVENT argument stands for."""

import re
from itertools import islice
from pathlib import Path

from plyodds_common.errors import InputError
from plyodds_common.files import read_lines
from plyodds_common.tournament.event_file import EventFile, preset_file, read_event_file
from plyodds_ingest.chess_results.saved import saved_files
from plyodds_ingest.tables.field import RATINGS
from plyodds_ingest.tables.folder import find_table, misnamed_table, table_files
from plyodds_ingest.tables.header import Header
from plyodds_ingest.tables.reader import read_table
from plyodds_ingest.trf.reader import is_trf

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xls", ".xlsb", ".ods", ".numbers", ".md"}
_LINES_SAMPLED = 1000
_OF_A_GAME = re.compile(r"\[|[a-h][1-8]")  # a tag or a move


def address_in(path: Path) -> str | None:
    """A `Path` keeps only one of an address's two slashes."""
    found = re.match(r"(https?:)/+(.*)|()((?:www\.)?lichess\.org/.*)", str(path))
    return f"{found[1] or 'https:'}//{found[2] or found[4]}" if found else None


def own_name(path: Path) -> str:
    place = path.resolve().parent if path.name == "event.toml" else path.resolve()
    return place.name.partition(".")[0] or place.name


def event_file(path: Path, preset: str | None = None) -> EventFile:
    """`preset` stands in for the file's own."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        folder = path
        given = _named(folder, r"event\.toml(\.txt)?")
        file = read_event_file(given, preset) if given else preset_file(preset)
    elif path.suffix.lower() == ".toml":
        folder, file = path.parent, read_event_file(path, preset)
    else:
        source = "trf" if is_trf(path) else "players" if _is_table(path) else "pgn"
        return preset_file(preset, **{source: path})
    if file.pgn or file.lichess or file.players or file.has_official_source:
        return file
    tables = folder if _holds_tables(folder) else None
    pgn = _named(folder, r"games\.pgn.*")
    saved = folder if not tables and saved_files(folder) else None
    trf = None if tables or saved else _named(folder, r"event\.trf.*")
    listed = file.states_rules and not (tables or saved or trf)
    players = find_table(folder, "players") if listed else None
    if not (tables or pgn or saved or trf or players):
        raise InputError(
            f"{folder} holds no event: no teams.csv and matches.csv, games.pgn or saved pages"
            + (misnamed_table(folder, "teams") or misnamed_table(folder, "matches"))
        )
    found = {"tables": tables, "saved_pages": saved, "trf": trf, "players": players}
    return file.model_copy(update=found | {"pgn": (pgn,) if pgn else ()})


def _is_table(path: Path) -> bool:
    """By its name; a text file, by a first line that names the columns, or by holding no game."""
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    if ".txt" in suffixes and not suffixes & _TABLE_SUFFIXES:
        lines = list(islice(filter(str.strip, read_lines(path)), _LINES_SAMPLED))
        headers = (Header(first.split(each)) for first in lines[:1] for each in ",;\t|")
        headed = any(not header.missing(["name", RATINGS]) for header in headers)
        gameless = 0 < len(lines) < _LINES_SAMPLED and not any(map(_OF_A_GAME.search, lines))
        return headed or gameless
    return bool(suffixes & _TABLE_SUFFIXES)


def _named(folder: Path, pattern: str) -> Path | None:
    """In any letter case, though lower case and a shorter name come first."""
    found = (path for path in folder.glob("*") if re.fullmatch(pattern, path.name, re.I))
    return min(found, key=lambda path: (not path.name.islower(), path.name), default=None)


def _holds_tables(folder: Path) -> bool:
    """A teams.xlsx may instead be an export from Chess-Results, which has no column team_no."""
    teams, matches = table_files(folder, "teams"), table_files(folder, "matches")
    if any(path.suffix.lower() != ".xlsx" for path in teams + matches):
        return True
    try:
        return bool(teams and read_table(teams[0], ["team_no"]))
    except InputError:
        return False
