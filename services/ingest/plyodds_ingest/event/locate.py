"""Finding the files, or the address, that an EVENT argument stands for."""

import re
from pathlib import Path

from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile, read_event_file
from plyodds_ingest.chess_results.saved import saved_files
from plyodds_ingest.tables.folder import misnamed_table, table_files
from plyodds_ingest.tables.reader import read_table


def address_in(path: Path) -> str | None:
    """A `Path` keeps only one of an address's two slashes."""
    found = re.match(r"(https?:)/+(.*)|()((?:www\.)?lichess\.org/.*)", str(path))
    return f"{found[1] or 'https:'}//{found[2] or found[4]}" if found else None


def own_name(path: Path) -> str:
    place = path.resolve().parent if path.name == "event.toml" else path.resolve()
    return place.name.partition(".")[0] or place.name


def event_file(path: Path) -> EventFile:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        folder = path
        given = _named(folder, r"event\.toml(\.txt)?")
        file = read_event_file(given) if given else EventFile()
    elif path.suffix.lower() == ".toml":
        folder, file = path.parent, read_event_file(path)
    else:
        return EventFile(pgn=path)
    if file.pgn or file.tables or file.lichess or file.chess_results or file.saved_pages:
        return file
    tables = folder if _holds_tables(folder) else None
    pgn = _named(folder, r"games\.pgn.*")
    saved = folder if not tables and saved_files(folder) else None
    if not (tables or pgn or saved):
        raise InputError(
            f"{folder} holds no event: no teams.csv and matches.csv, games.pgn or saved pages"
            + (misnamed_table(folder, "teams") or misnamed_table(folder, "matches"))
        )
    return file.model_copy(update={"tables": tables, "pgn": pgn, "saved_pages": saved})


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
