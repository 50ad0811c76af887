"""The event file, event.toml: where an event's data is, and under which rules it is played."""

import re
import reprlib
import tomllib
from contextlib import suppress
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from plyodds_common.chess.names import suggestion
from plyodds_common.chess.time_control import parse_time_control
from plyodds_common.errors import InputError
from plyodds_common.files import read_text
from plyodds_common.tournament.model import MAX_ROUNDS, OLYMPIAD_BOARDS, POINTS, Tiebreak
from plyodds_common.tournament.notation import read_result, read_score

WithdrawalRule = Literal["fide", "forfeit", "annul"]

USUAL_START = time(12, tzinfo=UTC)

_MAX_BYTES = 2**20
_MAX_DEPTH = 16
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*){{{_MAX_DEPTH}}}""")

_Pays = Annotated[str, Field(pattern=r"^(game|win|win:.+)$")]
_AS_TYPED = str.maketrans("\u00a0\u201c\u201d", ' ""')  # before a word processor changed them

_OneOrSeveral = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
_Addresses = Annotated[tuple[str, ...], _OneOrSeveral]


def _hyphenated(word: Any) -> Any:
    return re.sub(r"[ _]+", "-", word.strip().lower()) if isinstance(word, str) else word


def _with_time(start: Any) -> Any:
    """Left to itself, pydantic takes a date for midnight, and a number for seconds since 1970."""
    if isinstance(start, str):
        with suppress(ValueError):
            start = date.fromisoformat(start)
    if isinstance(start, int | float) and start < 10**9:
        raise ValueError("write a start as 2026-04-15T12:30:00Z")
    return datetime.combine(start, USUAL_START) if type(start) is date else start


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


_Tiebreak = Annotated[Tiebreak, BeforeValidator(_hyphenated)]
_Start = Annotated[datetime, BeforeValidator(_with_time)]


class EventFile(BaseModel):
    """The contents of an event.toml. Every key is optional, and paths are relative to the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    id: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")
    name: str | None = None
    synthetic: bool = False
    format: Annotated[str | None, BeforeValidator(_hyphenated)] = None
    preset: Annotated[str | None, BeforeValidator(_hyphenated)] = None
    rounds: int | None = Field(default=None, ge=1, le=MAX_ROUNDS)
    tiebreaks: Annotated[tuple[_Tiebreak, ...], _OneOrSeveral] = Field(default=(), max_length=32)
    playoff_winner: str | None = None
    withdrawn: Annotated[tuple[str, ...] | None, _OneOrSeveral] = None  # None: as the games show
    withdrawal_rule: WithdrawalRule = "fide"
    year: int | None = Field(default=None, ge=1000, le=3000)
    starts: dict[int, _Start] = Field(default_factory=dict)  # by round; UTC if it has no zone
    time_control: Annotated[str, AfterValidator(_readable_control)] | None = None
    tables: Path | None = None
    trf: Path | None = None
    pgn: Path | None = None
    ratings: Path | None = None
    birth_years: Path | None = None
    books: Path | None = None
    lichess: _Addresses = ()  # every tour over which the rounds are spread
    chess_results: int | str | None = None
    saved_pages: Path | None = None  # read in place of the site
    polymarket: _Addresses = ()  # events, by address or slug
    kalshi: _Addresses = ()  # events, by address or ticker
    delay: float | None = Field(default=None, ge=0)  # seconds, in place of what Lichess declares
    aliases: dict[str, str] = Field(default_factory=dict)  # a source's name to ours
    contracts: dict[str, _Pays] = Field(default_factory=dict)  # by the venue's name for them
    overrides: Annotated[dict[str, str], BeforeValidator(_undotted)] = Field(default_factory=dict)

    def without_sources(self) -> Self:
        return self.model_copy(update={"chess_results": None, "overrides": {}})


def read_override(text: str) -> tuple[float, float]:
    """A match's score, or a game's result however it is written."""
    with suppress(ValueError, KeyError):
        return POINTS[read_result(text).result]
    return read_score(text)


def read_event_file(path: Path) -> EventFile:
    text = read_text(path, _MAX_BYTES)
    try:
        event = EventFile.model_validate(_parsed(path, text))
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        place = _place(path, text, key)
        if first["type"] == "extra_forbidden":
            hint = suggestion(key, EventFile.model_fields)
            raise InputError(f"{place}: unknown key {key!r}{hint}") from error
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{place}: {key} = {reprlib.repr(first['input'])}: {cause}") from error
    for name, result in event.overrides.items():
        try:
            of_teams = name.count(".") == 1 and event.format in (None, "olympiad")
            if sum(read_override(result)) > (OLYMPIAD_BOARDS if of_teams else 1):
                raise ValueError("is more points than there are")
        except ValueError as error:
            place = _place(path, text, name)
            raise InputError(f"{place}: {name} is {result!r}, which {error}") from error
    for key in event.aliases.keys() & EventFile.model_fields.keys():
        raise InputError(f"{_place(path, text, key)}: {key} must come before [aliases]")
    paths = {key: path.parent / value for key, value in event if isinstance(value, Path)}
    return event.model_copy(update=paths)


def _parsed(path: Path, text: str) -> dict[str, Any]:
    too_deep = InputError(f"{path} is nested more deeply than the limit of {_MAX_DEPTH} levels")
    if _DEEP_KEY.search(text):  # tomllib's work grows with the square of a key's parts
        raise too_deep
    try:
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(text)
        return tomllib.loads(text.translate(_AS_TYPED))
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def _place(path: Path, text: str, key: str) -> str:
    found = re.search(rf"""^[ \t\["']*{re.escape(key)}["'\] \t]*(=|$)""", text, re.MULTILINE)
    return f"{path}, line {len(text[: found.end()].splitlines())}" if found else str(path)
