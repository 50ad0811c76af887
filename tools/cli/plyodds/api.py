"""The Python API."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from plyodds_common.errors import InputError

if TYPE_CHECKING:
    import polars as pl


def price(
    pgn: str | PathLike[str],
    *,
    tier: Literal["full", "light", "ratings"] = "light",
    nodes: int = 0,
    use_evals: bool = False,
    birth_years: str | PathLike[str] | None = None,
    model: str | PathLike[str] | None = None,
) -> "pl.DataFrame":
    """The table that `plyodds price` prints. Bad input raises InputError."""
    import polars as pl

    from plyodds.cli.commands.games import PRICE_COLUMNS, Tier, price_rows, priced_games

    if tier not in list(Tier):
        raise InputError(f"tier is {tier!r}; choose from {', '.join(Tier)}")
    years, fitted = _path(birth_years), _path(model)

    def rows() -> list[tuple[object, ...]]:
        games = priced_games(Path(pgn), Tier(tier), nodes, use_evals, years, fitted, spawn=False)
        return [row for game in games for row in price_rows(game)]

    kinds = [int, int, str, *[float] * 6, str, str, str, float]
    # On a thread of its own, since a notebook's already has an event loop.
    with ThreadPoolExecutor(1) as thread:
        found = thread.submit(rows).result()
    return pl.DataFrame(found, list(zip(PRICE_COLUMNS, kinds, strict=True)), orient="row")


def quote(
    fen: str,
    *,
    ratings: tuple[int | None, int | None] | None = None,
    clocks: tuple[float | str | None, float | str | None] | None = None,
    time_control: str | None = None,
    nodes: int = 0,
    candidates: bool = False,
    model: str | PathLike[str] | None = None,
) -> "pl.DataFrame":
    """The table that `plyodds quote` prints. Bad input raises InputError.

    Ratings and clocks are White's and then Black's; a clock is in seconds, or `h:mm:ss`.
    """
    import polars as pl

    from plyodds.cli.commands.games import quote_table

    if nodes < 0:
        raise InputError("nodes must be at least 0")
    fitted = _path(model)
    with ThreadPoolExecutor(1) as thread:  # as for `price`
        columns, rows = thread.submit(
            quote_table, fen, ratings, clocks, time_control, nodes, candidates, fitted
        ).result()
    schema = {name: str if name in ("move", "tier") else float for name in columns}
    return pl.DataFrame(rows, schema, orient="row")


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
    preset: str | None = None,
) -> "pl.DataFrame":
    """The table that `plyodds simulate` prints. Bad input raises InputError."""
    import polars as pl

    from plyodds.cli.tables import VIEWS
    from plyodds.tasks import tournament

    if show not in VIEWS:
        raise InputError(f"show is {show!r}; choose from {', '.join(VIEWS)}")
    _check_runs(runs, seed)
    given = after_round, runs, seed, threads, pins, _path(ratings), _path(birth_years)
    simulation = tournament.simulate(Path(event), *given, preset=preset)
    columns, rows = VIEWS[show](simulation)
    return pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)


def standings(
    event: str | PathLike[str],
    *,
    after_round: int | None = None,
    ratings: str | PathLike[str] | None = None,
    preset: str | None = None,
) -> "pl.DataFrame":
    """The table that `plyodds standings` prints. Bad input raises InputError."""
    import polars as pl

    from plyodds.tasks import tournament

    rows = tournament.standings(Path(event), after_round, _path(ratings), preset)
    return pl.DataFrame(tournament.standings_table(rows))


def fair(
    event: str | PathLike[str],
    contracts: str | Sequence[str],
    *,
    after_round: int | None = None,
    runs: int = 50_000,
    seed: int = 0,
    threads: int | None = None,
    pins: Sequence[str] = (),
    ratings: str | PathLike[str] | None = None,
    birth_years: str | PathLike[str] | None = None,
    preset: str | None = None,
) -> "pl.DataFrame":
    """The table that `plyodds fair` prints. Bad input raises InputError."""
    from plyodds.tasks import contracts as task

    _check_runs(runs, seed)
    given = after_round, runs, seed, threads, pins, _path(ratings), _path(birth_years), preset
    texts = [contracts] if isinstance(contracts, str) else list(contracts)
    return _frame(task.ContractOdds, task.fair(task.Sampling(Path(event), *given), texts))


def portfolio(
    event: str | PathLike[str],
    books: str | PathLike[str],
    *,
    positions: str | PathLike[str] | None = None,
    after_round: int | None = None,
    bankroll: float | None = None,
    kelly_fraction: float | None = None,
    show: str = "orders",
    runs: int = 50_000,
    seed: int = 0,
    threads: int | None = None,
    ratings: str | PathLike[str] | None = None,
    birth_years: str | PathLike[str] | None = None,
    preset: str | None = None,
) -> "pl.DataFrame":
    """The table that `plyodds portfolio` prints. Bad input raises InputError."""
    import polars as pl

    from plyodds.cli.portfolio_tables import VIEWS
    from plyodds.tasks import portfolio as task
    from plyodds.tasks.contracts import Sampling

    if show not in VIEWS:
        raise InputError(f"show is {show!r}; choose from {', '.join(VIEWS)}")
    _check_runs(runs, seed)
    given = after_round, runs, seed, threads, (), _path(ratings), _path(birth_years), preset
    sampling = Sampling(Path(event), *given)
    found = task.portfolio(sampling, Path(books), _path(positions), bankroll, kelly_fraction)
    columns, rows = VIEWS[show](found)
    return pl.DataFrame(rows, columns, orient="row")


def read_journal(
    data: str | PathLike[str], topic: str, *, event: str | None = None
) -> "pl.DataFrame":
    """The table that `plyodds export` prints, with times as times. Bad input raises InputError.

    `data` is the folder of a run, which may still be going.
    """
    from plyodds.tasks.journal_frames import journal_frame
    from plyodds_dashboard.journal.export import topic_named

    return journal_frame(Path(data), topic_named(topic), event)


def _check_runs(runs: int, seed: int) -> None:
    if runs < 1 or seed < 0:
        raise InputError("runs must be at least 1, and seed at least 0")


def _path(given: str | PathLike[str] | None) -> Path | None:
    return Path(given) if given else None


def _frame(kind: Any, records: Sequence[Any]) -> "pl.DataFrame":
    """For instances of the dataclass `kind`."""
    import polars as pl

    schema: dict[str, Any] = {each.name: each.type for each in fields(kind)}
    return pl.DataFrame([astuple(each) for each in records], schema, orient="row")
