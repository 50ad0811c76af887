"""Arguments and options that several commands share."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from plyodds.cli.output import Format
from plyodds_common.errors import InputError

if TYPE_CHECKING:
    from plyodds_common.messages import EventOptions

EventPath = Annotated[
    Path,
    Argument(
        metavar="EVENT",
        help="An event.toml, a PGN, a TRF, a folder of tables, or a table of players.",
    ),
]
Preset = Annotated[str | None, Option(help="The rules of a known event, such as candidates.")]
PgnPath = Annotated[Path, Argument(metavar="PGN", help="It may be .zst, .gz or .zip.")]
Pgns = Annotated[list[Path], Argument(metavar="PGN...", help="PGN files, or folders of them.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
FormatOption = Annotated[Format, Option("--format", help="csv and json print only data.")]
AfterRound = Annotated[int | None, Option(help="Ignore all results after this round.")]
Ratings = Annotated[
    Path | None, Option(help="A table that fills in missing ratings, by name or fide_id.")
]
BirthYears = Annotated[
    Path | None, Option(help="A table with birth_year, by name or fide_id, to allow for age.")
]
Runs = Annotated[int, Option(min=1, help="How many times to play the event out.")]
Seed = Annotated[int, Option(min=0, max=2**63 - 1, help="The same seed gives the same answer.")]
Threads = Annotated[int | None, Option(min=1, help="It does not change the answer. Default: all.")]
ModelPath = Annotated[Path | None, Option("--model", help="An ONNX file from `plyodds train`.")]
Speed = Annotated[str, Option(help="Times real time, or `max` to go as fast as prices come.")]
RoundNumber = Annotated[int | None, Option("--round", help="Default: an event's last.")]
Tables = Annotated[
    int | None, Option(min=0, help="Relay the moves of only this many top matches, or games.")
]
Books = Annotated[Path | None, Option(help="A venue's order books, or its past prices.")]
Port = Annotated[int | None, Option(min=0, max=65535, help="For pages, /metrics and /healthz.")]
Data = Annotated[Path | None, Option(help="The journal's folder. Default: plyodds-data.")]

DEFAULT_SPEED = "20"


def read_speed(text: str) -> float | None:
    """None for `max`."""
    if text.lower() == "max":
        return None
    try:
        speed = float(text.lower().removesuffix("x"))
    except ValueError:
        speed = math.nan
    if not 0 < speed < math.inf:
        raise InputError(f"--speed is {text!r}; give a number above 0, or max")
    return speed


def event_options(
    event: Path,
    number: int | None,
    speed: str,
    tables: int | None,
    books: Path | None,
    ratings: Path | None,
    birth_years: Path | None,
    preset: str | None,
) -> "EventOptions":
    """With whole paths, since a service in another folder may read them."""
    from plyodds_common.messages import EventOptions
    from plyodds_ingest.event.locate import address_in

    def whole(path: Path | None) -> str | None:
        return str(path.absolute()) if path else None

    return EventOptions(
        source=address_in(event) or str(event.absolute()),
        round=number,
        speed=read_speed(speed),
        tables=tables,
        books=whole(books),
        ratings=whole(ratings),
        birth_years=whole(birth_years),
        preset=preset,
    )
