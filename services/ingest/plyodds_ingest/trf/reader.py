"""Reading a TRF: lines of fixed columns, each opened by a code."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from plyodds_common.errors import InputError
from plyodds_common.files import read_lines
from plyodds_common.tournament.model import MAX_ROUNDS, MAX_TEAMS, Player
from plyodds_common.tournament.notation import (
    read_birth_year,
    read_fide_id,
    read_number,
    read_rating,
    read_whole,
)
from plyodds_ingest.trf.crosstable import Crosstable, Entry, PlayerRow

T = TypeVar("T")

_MAX_BYTES = 4 * 2**20
_CODE = re.compile(r"(\d{3}|[A-Z]{3})(?:\s|$)")
_FIRST_ROUND_AT, _ROUND_WIDTH = 89, 10
_GAPS = (8, 47, 52, 56, 68, 79, 84)  # between a player's columns, counted from 0
_ROUND = re.compile(r"  ([ \d]{4}) ([wb\- ]) (.)", re.I)

_GAMES = {"1": 1, "W": 1, "=": 0.5, "½": 0.5, "D": 0.5, "0": 0, "L": 0, " ": None, "*": None}
_FORFEITS = {"+": 1, "-": 0}
_BYES = {"U": 1, "F": 1, "H": 0.5, "Z": 0} | _GAMES | _FORFEITS
_OLD_TITLES = {"G": "GM", "M": "IM", "F": "FM", "WG": "WGM", "WM": "WIM", "WF": "WFM"}

_TEAM_CODES = {"013", "310"}
_NOT_FOLLOWED = {
    **dict.fromkeys(("XXA", "250"), "accelerated pairings are not followed in later rounds"),
    **dict.fromkeys(("XXP", "260"), "forbidden pairs are not followed in later rounds"),
    "240": "byes that are asked for in later rounds are not followed",
    "299": "points that an arbiter gave or took away are not counted",
}


def is_trf(path: Path) -> bool:
    """By its name, or else by the code that opens it."""
    if any(suffix.lower().startswith(".trf") for suffix in path.suffixes):
        return True
    lines = (line for line in read_lines(path) if line.strip() and not line.startswith("#"))
    return path.suffix.lower() == ".txt" and next(lines, "").startswith(("012 ", "001 "))


def read_trf(path: Path) -> Crosstable:
    rows: dict[int, PlayerRow] = {}
    said: dict[str, str] = {}
    warnings: list[str] = []
    for at, code, line in _coded_lines(path):
        if code in _TEAM_CODES:
            raise InputError(f"{path}, line {at}: it lists teams, and only individuals are read")
        if code != "001":
            said[code] = f"{said.get(code, '')} {line[4:]}".strip()
            continue
        try:
            row = _player_row(line, warnings)
            if rows.setdefault(row.number, row) is not row:
                raise ValueError(f"number {row.number} is given twice")
        except ValueError as error:
            raise InputError(f"{path}, line {at}: {error}") from None
        if len(rows) > MAX_TEAMS:
            raise InputError(f"{path} has more than the limit of {MAX_TEAMS} players")
    if not rows:
        raise InputError(f"{path} lists no players: no line begins with 001")
    table = Crosstable(list(rows.values()))
    paired = table.paired
    if any(each.points for row in table.rows for each in row.entries[paired + 1 :]):
        said["240"] = ""
    warnings += dict.fromkeys(text for code, text in _NOT_FOLLOWED.items() if code in said)
    if (count := said.get("062", "").partition(" ")[0]).isdecimal() and int(count) > len(rows):
        warnings.append(f"it lists {len(rows)} players, and says that there are {count}")
    return _with_details(replace(table, warnings=[f"{path}: {each}" for each in warnings]), said)


def _coded_lines(path: Path) -> Iterator[tuple[int, str, str]]:
    for at, text in enumerate(read_lines(path, _MAX_BYTES), start=1):
        line = text.replace("\u00a0", " ").rstrip().rstrip("\x1a")
        if not line or line.lstrip().startswith("#"):
            continue
        if not (found := _CODE.match(line)):
            raise InputError(f"{path}, line {at} does not begin with a TRF code, such as 001")
        yield at, found[1], line


def _with_details(table: Crosstable, said: Mapping[str, str]) -> Crosstable:
    rounds = re.match(r"\d{1,2}\b", said.get("142") or said.get("XXR", ""))
    dates = " ".join(said.get(code, "") for code in ("042", "052", "012"))
    year = re.search(r"(?<!\d)(19|20)\d\d(?!\d)", dates)
    system = f"{said.get('092', '')} {said.get('192', '')}".lower()
    colour = re.search(r"\b([wb])(?:hite1|lack1)?\b", said.get("152") or said.get("XXC", ""), re.I)
    return replace(
        table,
        title=said.get("012") or None,
        year=int(year[0]) if year else None,
        rounds=int(rounds[0]) if rounds else None,
        round_robin=bool(re.search("robin|berger", system)) if system.strip() else None,
        time_control=said.get("222") or said.get("122") or None,
        first_has_white=colour[1].lower() == "w" if colour else None,
    )


def _player_row(line: str, warnings: list[str]) -> PlayerRow:
    if "\t" in line:
        raise ValueError("it has a tab, and a TRF's columns are set with spaces")
    # Some programs pad a name to so many bytes of UTF-8, and not to so many letters.
    short = len(line[:47].encode()) - len(line[:47])
    fitting = (each.ljust(_FIRST_ROUND_AT) for each in (line, _padded(line, short)))
    line = next((each for each in fitting if all(each[gap] == " " for gap in _GAPS)), "")
    if not line:
        raise ValueError("its columns are out of place: the name is in 15-47, the rating in 49-52")

    def column(what: str, first: int, last: int, reader: Callable[[str], T]) -> T:
        text = line[first - 1 : last].strip()
        try:
            return reader(text)
        except ValueError as error:
            raise ValueError(f"the {what} is {text!r}, which {error}") from None

    number, name = column("starting number", 5, 8, read_whole), " ".join(line[14:47].split())
    if not (number and name):
        raise ValueError("a player needs a starting number and a name")
    title = line[10:13].strip().upper()
    player = Player(
        name=re.sub(r",(?=\S)", ", ", name),
        title=_OLD_TITLES.get(title, title) or None,
        rating=column("rating", 49, 52, read_rating),
        fide_id=column("FIDE id", 58, 68, read_fide_id),
        birth_year=column("birth date", 70, 79, _birth_year),
    )
    entries = _entries(line[_FIRST_ROUND_AT:])
    stated, added = column("score", 81, 84, read_number), [each.points or 0 for each in entries]
    # A bye in a round that is yet to be paired may be left out of the score.
    if stated is not None and stated not in (sum(added), sum(added[:-1])):
        warnings.append(f"{name} has {stated:g} points, and the results give {sum(added):g}")
    rank = column("rank", 86, 89, read_whole) or None
    return PlayerRow(number, player, entries, line[53:56].strip() or None, rank)


def _padded(line: str, spaces: int) -> str:
    return line[: 47 - spaces] + " " * spaces + line[47 - spaces :]


def _birth_year(text: str) -> int | None:
    """Programs write a bare year as `1990/00/00` or `1990/  /`."""
    year = re.match(r"(\d{4})[-/. ]", text)
    return read_birth_year(year[1] if year else text)


def _entries(text: str) -> list[Entry]:
    if len(text) > MAX_ROUNDS * _ROUND_WIDTH:
        raise ValueError(f"it has more than the limit of {MAX_ROUNDS} rounds")
    starts = range(0, len(text), _ROUND_WIDTH)
    cells = (text[at : at + _ROUND_WIDTH].ljust(_ROUND_WIDTH) for at in starts)
    return [_entry(number, cell) for number, cell in enumerate(cells, start=1)]


def _entry(number: int, cell: str) -> Entry:
    found = _ROUND.fullmatch(cell)
    if found and " " not in found[1].strip():
        opponent, result = int(found[1].strip() or 0), found[3].upper()
        white = {"w": True, "b": False}.get(found[2].lower())
        if not opponent and result in _BYES:
            return Entry(points=_BYES[result], requested=result == "F")
        if result in _FORFEITS:
            return Entry(opponent, white, _FORFEITS[result], forfeit=True)
        if result in _GAMES and white is not None:
            return Entry(opponent, white, _GAMES[result])
    raise ValueError(
        f"round {number} is {cell.strip()!r}, which is not an opponent, a colour and a result "
        "in their columns, such as '  12 w 1'"
    )
