"""The event file, event.toml: where an event's data is, and under which rules it is played."""

import re
import tomllib
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from plyodds_common.chess.names import suggestion
from plyodds_common.chess.time_control import parse_time_control
from plyodds_common.errors import InputError
from plyodds_common.files import read_text
from plyodds_common.tournament.model import MAX_ROUNDS, OLYMPIAD_BOARDS, Tiebreak

_MAX_BYTES = 2**20

_Pays = Annotated[str, Field(pattern=r"^(game|win|win:.+)$")]
_Addresses = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


def _undotted(table: Any, prefix: str = "") -> Any:
    """TOML reads an unquoted `11.3.2` as three nested keys."""
    if not isinstance(table, dict):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        name = f"{prefix}{key}"
        flat |= _undotted(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


def _readable_control(text: str) -> str:
    if parse_time_control(text) is None:
        raise ValueError("write it like 3+2, 25+10 or 40/5400+30:1800+30")
    return text


class EventFile(BaseModel):
    """Every key is optional. Paths are relative to the file."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")
    name: str | None = None
    synthetic: bool = False
    format: str | None = None
    rounds: int | None = Field(default=None, ge=1, le=MAX_ROUNDS)
    tiebreaks: tuple[Tiebreak, ...] = ()
    playoff_winner: str | None = None
    year: int | None = None
    time_control: Annotated[str, AfterValidator(_readable_control)] | None = None
    starts: dict[int, datetime] = Field(default_factory=dict)  # by round; UTC if it has no zone
    tables: Path | None = None
    pgn: Path | None = None
    ratings: Path | None = None
    birth_years: Path | None = None
    books: Path | None = None
    lichess: _Addresses = ()  # every tour over which the rounds are spread
    chess_results: int | str | None = None
    saved_pages: Path | None = None  # read in place of the site
    polymarket: _Addresses = ()  # events, by address or slug
    delay: float | None = Field(default=None, ge=0)  # seconds, in place of what Lichess declares
    aliases: dict[str, str] = Field(default_factory=dict)  # a source's name to ours
    contracts: dict[str, _Pays] = Field(default_factory=dict)  # by the venue's name for them
    overrides: Annotated[dict[str, str], BeforeValidator(_undotted)] = Field(default_factory=dict)

    def without_sources(self) -> Self:
        return self.model_copy(update={"chess_results": None, "overrides": {}, "aliases": {}})


def read_score(text: str) -> tuple[float, float]:
    plain = re.sub(r"1/2|½", ".5", text.replace(" ", "").replace(",", "."))
    found = re.fullmatch(r"(\d?\.[05]|\d)[-:](\d?\.[05]|\d)", plain)
    if not found:
        raise ValueError("write it as 1-0, 1/2-1/2 or 2.5-1.5")
    return float(found[1]), float(found[2])


def read_event_file(path: Path) -> EventFile:
    text = read_text(path, _MAX_BYTES)
    try:
        event = EventFile.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        place = _place(path, text, key)
        if first["type"] == "extra_forbidden":
            hint = suggestion(key, EventFile.model_fields)
            raise InputError(f"{place}: unknown key {key!r}{hint}") from error
        raise InputError(f"{place}: {key} = {first['input']!r}: {first['msg']}") from error
    for name, result in event.overrides.items():
        try:
            of_teams = name.count(".") == 1 and event.format in (None, "olympiad")
            if sum(read_score(result)) > (OLYMPIAD_BOARDS if of_teams else 1):
                raise ValueError("that is more points than there are")
        except ValueError as error:
            raise InputError(f"{_place(path, text, name)}: {name} = {result!r}: {error}") from error
    for key in event.aliases.keys() & EventFile.model_fields.keys():
        raise InputError(f"{_place(path, text, key)}: {key} must come before [aliases]")
    paths = {key: path.parent / value for key, value in event if isinstance(value, Path)}
    return event.model_copy(update=paths)


def _place(path: Path, text: str, key: str) -> str:
    found = re.search(rf"""^[ \t\["']*{re.escape(key)}["'\] \t]*(=|$)""", text, re.MULTILINE)
    return f"{path}, line {len(text[: found.end()].splitlines())}" if found else str(path)
