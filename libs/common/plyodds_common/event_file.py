"""The event file, event.toml: where an event's data is, and under which rules it is played."""

import tomllib
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from plyodds_common.errors import InputError
from plyodds_common.files import read_text
from plyodds_common.names import suggestion
from plyodds_common.tournament import MAX_ROUNDS, Tiebreak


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
    starts: dict[int, datetime] = Field(default_factory=dict)  # by round; UTC if it has no zone
    tables: Path | None = None
    pgn: Path | None = None
    ratings: Path | None = None
    birth_years: Path | None = None
    books: Path | None = None
    polymarket: tuple[str, ...] = ()  # events, by address or slug
    aliases: dict[str, str] = Field(default_factory=dict)  # a source's name to ours


def read_event_file(path: Path) -> EventFile:
    try:
        event = EventFile.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            hint = suggestion(key, EventFile.model_fields)
            raise InputError(f"{path}: unknown key {key!r}{hint}") from error
        raise InputError(f"{path}: {key} = {first['input']!r}: {first['msg']}") from error
    paths = {key: path.parent / value for key, value in event if isinstance(value, Path)}
    return event.model_copy(update=paths)
