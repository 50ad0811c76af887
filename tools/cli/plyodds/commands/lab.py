"""Commands of the lab: train, train-ratings and evaluate."""

import asyncio
import logging
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from plyodds import options
from plyodds.console import progress
from plyodds.extras import lab_extra
from plyodds.output import Format, print_records, writing
from plyodds_common.errors import InputError
from plyodds_common.settings import load_settings

if TYPE_CHECKING:
    from plyodds_ingest.squads import PlayerList
    from plyodds_lab.dataset import Sources

log = logging.getLogger(__name__)

Pgns = Annotated[list[Path], Argument(metavar="PGN...", help="PGN files, or folders of them.")]
Probes = Annotated[Path | None, Option(help="A Parquet table of probes made earlier.")]
ProbeAbove = Annotated[
    int | None,
    Option(help="Probe games where both have this rating. Default: all, or none with --probes."),
]
MinRating = Annotated[int, Option(help="Use only games in which both have this rating.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]


def train(
    pgns: Pgns,
    output: Output = Path("light.onnx"),
    probes: Probes = None,
    probes_engine: Annotated[str, Option(help="What made --probes.")] = "Stockfish 15.1",
    probe_above: ProbeAbove = None,
    min_rating: MinRating = 0,
    results: Annotated[
        list[Path] | None, Option(help="A table of earlier results, for draw tendencies.")
    ] = None,
    birth_years: options.BirthYears = None,
    before: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="Hold out events from this day on.")
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """Fit the live-game model and write it as ONNX. Stop it at any time: it resumes."""
    from plyodds_common.ratings_model import shipped_ratings

    with lab_extra():
        from plyodds_lab.train_model import train_model

    if not output.parent.is_dir():
        raise InputError(f"cannot write {output}: no such folder")
    sources = _sources(pgns, probes, probe_above, min_rating, birth_years)
    engines = {probes_engine} if probes else set()
    engines |= {asyncio.run(sources.searcher.engine_name())} if sources.searcher else set()
    if len(engines) > 1:
        raise InputError(
            f"the probes would mix {' and '.join(sorted(engines))}, whose scales differ"
        )
    day = before.date() if before else None
    model = shipped_ratings().model
    content = train_model(sources, results or [], model, engines.pop(), day, seed, progress)
    with writing(output) as file:
        file.buffer.write(content)
    log.info("Wrote %s; use it with --model or PLYODDS_MODEL", output)


def train_ratings(
    pgns: Pgns,
    output: Output = Path("ratings_model.json"),
    event: Annotated[list[Path] | None, Option(help="A past Olympiad; repeatable.")] = None,
    host: Annotated[list[str] | None, Option(help="Each event's host, in the same order.")] = None,
    birth_years: options.BirthYears = None,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Fit the ratings-only model, and print what each part is worth on events it did not see."""
    from plyodds_ingest.event import load_event
    from plyodds_lab.games import pgn_files

    with lab_extra():
        from plyodds_lab import train_ratings as lab

    events = [load_event(path) for path in event or []]
    with progress("Fitting", len(events) + 1) as advance:
        results = lab.gather_results(pgn_files(pgns), events, _birth_years(birth_years))
        fitted = lab.fit_ratings(results, events, advance)
    with writing(output) as file:
        file.write(fitted.model_dump_json(indent=1) + "\n")
    print_records(lab.Finding, lab.findings(fitted, results, events, host or []), form)


def evaluate(
    pgns: Pgns,
    model: options.ModelPath = None,
    probes: Probes = None,
    probe_above: ProbeAbove = None,
    min_rating: MinRating = 0,
    birth_years: options.BirthYears = None,
    since: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="Only events from this day on.")
    ] = None,
    chart: Annotated[Path | None, Option(help="Also draw reliability plots.")] = None,
    seed: options.Seed = 0,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Score ratings, engine, anchor and model on finished games."""
    from plyodds_common.ratings_model import shipped_ratings
    from plyodds_lab import evaluate as lab
    from plyodds_lab.dataset import build_rows
    from plyodds_pricer.model import Model

    if chart:
        with lab_extra():
            from plyodds_lab.charts import plot_reliability
    loaded = Model(model or load_settings().model)
    sources = _sources(pgns, probes, probe_above, min_rating, birth_years, since)
    with progress("Probing and describing games") as advance:
        card, ratings = loaded.card, shipped_ratings().model
        rows = build_rows(sources, ratings, card.draw_tendencies, card.eval_scales, advance)
    styles = dict.fromkeys(
        ("log_loss", "log_loss_low", "log_loss_high", "brier", "calibration"), ".4f"
    )
    styles |= dict.fromkeys(("gain", "gain_low", "gain_high"), "+.1%")
    print_records(lab.Score, lab.evaluate(loaded, rows, seed), form, styles)
    if chart:
        plot_reliability(chart, loaded, rows)


def _birth_years(path: Path | None) -> "PlayerList":
    from plyodds_ingest.squads import PlayerList, read_player_list

    return read_player_list(path, "birth_year") if path else PlayerList([])


def _sources(
    pgns: list[Path],
    probes: Path | None,
    probe_above: int | None,
    min_rating: int,
    birth_years: Path | None,
    since: datetime | None = None,
) -> "Sources":
    from plyodds_engine.locate import find_stockfish
    from plyodds_lab.dataset import Sources
    from plyodds_lab.games import pgn_files
    from plyodds_lab.probes import ProbeTable, Searcher

    settings = load_settings()
    cache = settings.cache / "lab"
    probing = probe_above is not None or probes is None
    return Sources(
        files=pgn_files(pgns),
        table=ProbeTable(probes),
        birth_years=_birth_years(birth_years),
        cache=cache,
        searcher=Searcher(find_stockfish(settings), cache) if probing else None,
        probe_above=probe_above or 0,
        min_rating=min_rating,
        since=int(f"{since:%Y%m%d}") if since else 0,
    )
