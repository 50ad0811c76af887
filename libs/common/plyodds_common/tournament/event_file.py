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
from plyodds_common.errors import InputError
from plyodds_common.files import read_text
from plyodds_common.mapped_contracts import checked_mapping
from plyodds_common.tournament.model import MAX_ROUNDS, OLYMPIAD_BOARDS, POINTS
from plyodds_common.tournament.notation import read_result, read_score
from plyodds_common.tournament.plan import known_tiebreak, planned, readable_control, why_unplayable
from plyodds_common.tournament.preset import hyphenated, over_preset
from plyodds_common.tournament.stages import PLAYOFF, Series, Stage

WithdrawalRule = Literal["fide", "forfeit", "annul"]

USUAL_START = time(12, tzinfo=UTC)

_MAX_BYTES = 2**20
_MAX_DEPTH = 16
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*){{{_MAX_DEPTH}}}""")

_Pays = Annotated[str, AfterValidator(checked_mapping)]
_AS_TYPED = str.maketrans("\u00a0\u201c\u201d", ' ""')  # before a word processor changed them

_OneOrSeveral = BeforeValidator(lambda given: [given] if isinstance(given, str | Path) else given)
_Addresses = Annotated[tuple[str, ...], _OneOrSeveral]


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


def _as_typed(stage: Any) -> Any:
    """A stage's words in any case, and one tie-break or one series without its brackets."""
    if not isinstance(stage, dict):
        return stage
    typed = stage | {key: hyphenated(stage[key]) for key in ("kind", "entrants") if key in stage}
    for key in ("tiebreaks", "tie"):
        if key in stage:
            given = stage[key] if isinstance(stage[key], list) else [stage[key]]
            typed[key] = [hyphenated(each) for each in given]
    return typed


_Tiebreak = Annotated[str, BeforeValidator(hyphenated), AfterValidator(known_tiebreak)]
_Stage = Annotated[Stage, BeforeValidator(_as_typed)]
_Start = Annotated[datetime, BeforeValidator(_with_time)]


class EventFile(BaseModel):
    """The contents of an event.toml. Every key is optional, and paths are relative to the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    id: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")
    name: str | None = None
    synthetic: bool = False
    format: Annotated[str | None, BeforeValidator(hyphenated)] = None
    preset: str | None = None
    stages: tuple[_Stage, ...] = Field(default=(), max_length=16)
    rounds: int | None = Field(default=None, ge=1, le=MAX_ROUNDS)
    tiebreaks: Annotated[tuple[_Tiebreak, ...], _OneOrSeveral] = Field(default=(), max_length=32)
    playoff_winner: str | None = None
    withdrawn: Annotated[tuple[str, ...] | None, _OneOrSeveral] = None  # None: as the games show
    withdrawal_rule: WithdrawalRule = "fide"
    year: int | None = Field(default=None, ge=1000, le=3000)
    starts: dict[int, _Start] = Field(default_factory=dict)  # by round; UTC if it has no zone
    time_control: Annotated[str, AfterValidator(readable_control)] | None = None
    tables: Path | None = None
    trf: Path | None = None
    pgn: Annotated[tuple[Path, ...], _OneOrSeveral] = ()  # in the order of play
    players: Path | None = None  # the field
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

    @property
    def plan(self) -> tuple[Stage, ...]:
        """Its stages, with what `format` and `tiebreaks` change. Empty if those two say it all."""
        given = self.tiebreaks if "tiebreaks" in self.model_fields_set else None
        return planned(self.stages, self.format, given)

    @property
    def states_rules(self) -> bool:
        return bool(self.format or self.stages)

    @property
    def has_ties(self) -> bool:
        """Whether its games may be more than one for each pairing of a single stage."""
        plan = self.plan
        return PLAYOFF in self.tiebreaks or len(plan) > 1 or any(s.tie != (Series(),) for s in plan)

    @property
    def has_official_source(self) -> bool:
        return bool(self.tables or self.trf or self.chess_results or self.saved_pages)

    def without_sources(self) -> Self:
        """For games that come from its broadcast alone, whose ids are not yet known."""
        scores = {name: score for name, score in self.overrides.items() if name.count(".") == 1}
        return self.model_copy(update={"chess_results": None, "pgn": (), "overrides": scores})


def read_override(text: str) -> tuple[float, float]:
    """A match's score, or a game's result however it is written."""
    with suppress(ValueError, KeyError):
        return POINTS[read_result(text).result]
    return read_score(text)


def preset_file(preset: str | None, **keys: Any) -> EventFile:
    """For an event that has no file of its own."""
    try:
        return EventFile.model_validate(keys if preset is None else over_preset(keys, preset))
    except ValueError as error:
        raise InputError(str(error)) from error


def read_event_file(path: Path, preset: str | None = None) -> EventFile:
    """With the keys of its preset, or of the `preset` that is given in place of that."""
    text = read_text(path, _MAX_BYTES)
    keys = _parsed(path, text)
    try:
        if name := preset or keys.get("preset"):
            keys = over_preset(keys, name)
        event = EventFile.model_validate(keys, extra="forbid")
    except ValidationError as error:
        raise _mistake(path, text, error) from error
    except ValueError as error:
        raise InputError(f"{_place(path, text, 'preset')}: {error}") from error
    for name, result in event.overrides.items():
        try:
            of_teams = name.count(".") == 1 and event.format in (None, "olympiad")
            most = OLYMPIAD_BOARDS if of_teams else 1
            if sum(read_override(result)) > most and not (event.plan and name.count(".") == 1):
                raise ValueError("is more points than there are")
        except ValueError as error:
            place = _place(path, text, name)
            raise InputError(f"{place}: {name} is {result!r}, which {error}") from error
    for key in event.aliases.keys() & EventFile.model_fields.keys():
        raise InputError(f"{_place(path, text, key)}: {key} must come before [aliases]")
    if event.stages and event.format == "olympiad":
        raise InputError(f"{path}: an Olympiad's rules are fixed, so it has no stages")
    if fault := why_unplayable(event.stages) or why_unplayable(event.plan):
        raise InputError(f"{path}: {fault}")
    paths = {key: path.parent / value for key, value in event if isinstance(value, Path)}
    return event.model_copy(update=paths | {"pgn": tuple(path.parent / each for each in event.pgn)})


def _mistake(path: Path, text: str, error: ValidationError) -> InputError:
    first = error.errors()[0]
    keys = [part for part in first["loc"] if isinstance(part, str)]
    key, place = keys[0], _place(path, text, keys[0])
    known: type[BaseModel] = EventFile
    if key == "stages" and len(keys) > 1:
        key, place = keys[-1], f"{path}, stage {int(first['loc'][1]) + 1}"
        known = Series if len(keys) > 2 else Stage
    if first["type"] == "missing":
        return InputError(f"{place}: {key} is missing or incomplete")
    if first["type"] == "extra_forbidden":
        misplaced = "; it must come before [[stages]]" * (key in EventFile.model_fields)
        if known is EventFile and key in Stage.model_fields:
            misplaced = "; it belongs under [[stages]]"
        hint = misplaced or suggestion(key, known.model_fields)
        return InputError(f"{place}: unknown key {key!r}{hint}")
    cause = first["msg"].removeprefix("Value error, ")
    return InputError(f"{place}: {key} = {reprlib.repr(first['input'])}: {cause}")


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
