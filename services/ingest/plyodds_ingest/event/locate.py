"""Finding the files, or the address, that an EVENT argument stands for."""

import re
from pathlib import Path

from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile, read_event_file
from plyodds_ingest.chess_results.saved import saved_files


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
        path = folder / "event.toml"
        file = read_event_file(path) if path.exists() else EventFile()
    elif path.suffix.lower() == ".toml":
        folder, file = path.parent, read_event_file(path)
    else:
        return EventFile(pgn=path)
    if file.pgn or file.tables or file.lichess or file.chess_results or file.saved_pages:
        return file
    tables = folder if any((folder / n).exists() for n in ("teams.csv", "matches.csv")) else None
    pgn = min(folder.glob("games.pgn*"), default=None)
    saved = folder if not tables and saved_files(folder) else None
    if not (tables or pgn or saved):
        raise InputError(
            f"{folder} holds no event: no teams.csv and matches.csv, games.pgn or saved pages"
        )
    return file.model_copy(update={"tables": tables, "pgn": pgn, "saved_pages": saved})
