"""The Python API."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from plyodds_common.errors import InputError

if TYPE_CHECKING:
    import polars as pl


def simulate(
    event: str | PathLike[str],
    *,
    after_round: int | None = None,
    runs: int = 50_000,
    seed: int = 0,
    threads: int | None = None,
    pins: Sequence[str] = (),
    show: str = "teams",
    ratings: str | PathLike[str] | None = None,
    birth_years: str | PathLike[str] | None = None,
) -> "pl.DataFrame":
    """The table that `plyodds simulate` prints. Bad input raises InputError."""
    import polars as pl

    from plyodds import events
    from plyodds.views import VIEWS

    if show not in VIEWS:
        raise InputError(f"show is {show!r}; choose from {', '.join(VIEWS)}")
    if runs < 1 or seed < 0:
        raise InputError("runs must be at least 1, and seed at least 0")
    files = (Path(each) if each else None for each in (ratings, birth_years))
    simulation = events.simulate(
        Path(event), after_round, runs, seed, threads, pins, next(files), next(files)
    )
    columns, rows = VIEWS[show](simulation)
    return pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)
