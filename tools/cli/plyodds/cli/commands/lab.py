"""Commands of the lab, which fit and score models."""

import asyncio
import logging
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.extras import lab_extra
from plyodds.cli.output import Format, print_records, writing
from plyodds_common.errors import InputError
from plyodds_common.messages import ONE_LINE
from plyodds_common.settings import Settings, load_settings

if TYPE_CHECKING:
    from plyodds_ingest.tables.squads import PlayerList
    from plyodds_lab.data.dataset import Sources
    from plyodds_lab.data.net_views import NetSource
    from plyodds_lab.evaluation.full import Comparison
    from plyodds_lab.evaluation.priced import Priced
    from plyodds_pricer.models.light import Model

log = logging.getLogger(__name__)

Probes = Annotated[
    Path | None, Option(help="Probes made earlier: a Parquet file, or a folder of them.")
]
ProbeAbove = Annotated[
    int | None,
    Option(help="Probe games where both have this rating. Default: all, or none with --probes."),
]
ProbeGames = Annotated[
    Path | None, Option(help="Probe only the games in this table, by `file` and `game`.")
]
MinRating = Annotated[int, Option(help="Use only games in which both have this rating.")]
Every = Annotated[int, Option(min=1, help="Show the network one ply in this many.")]


def train(
    pgns: options.Pgns,
    output: options.Output = Path("light.onnx"),
    probes: Probes = None,
    probes_engine: Annotated[str, Option(help="What made --probes.")] = "Stockfish 15.1",
    probe_above: ProbeAbove = None,
    probe_games: ProbeGames = None,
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
    from plyodds_common.ratings.model import shipped_ratings

    with lab_extra():
        from plyodds_lab.training.light.train import Prober, train_model

    if not output.parent.is_dir():
        raise InputError(f"cannot write {output}: no such folder")
    sources = _sources(pgns, None, probes, probe_above, probe_games, min_rating, birth_years)
    engines = {probes_engine} if probes else set()
    engines |= {asyncio.run(sources.searcher.engine_name())} if sources.searcher else set()
    if len(engines) > 1:
        raise InputError(
            f"the probes would mix {' and '.join(sorted(engines))}, whose scales differ"
        )
    day = before.date() if before else None
    model = shipped_ratings().model
    prober = Prober(engines.pop(), sources.table.kind or ONE_LINE)
    content = train_model(sources, results or [], model, prober, day, seed, progress)
    with writing(output) as file:
        file.buffer.write(content)
    log.info("Wrote %s; use it with --model or PLYODDS_MODEL", output)


def train_full(
    pgns: options.Pgns,
    probes: Probes = None,
    probe_above: ProbeAbove = None,
    probe_games: ProbeGames = None,
    min_rating: MinRating = 0,
    birth_years: options.BirthYears = None,
    every: Every = 3,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write it here, good or bad; promote nothing.")
    ] = None,
    seed: options.Seed = 0,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Fit the full tier for PLYODDS_NET, and promote it if it beats the current price."""
    from plyodds_common.chess.names import slug
    from plyodds_lab.data.probes import write_whole
    from plyodds_pricer.models.full import load_models

    with lab_extra():
        from plyodds_lab.training import full

    settings = load_settings()
    models, net = load_models(settings), _net_source(settings, every)
    light = models.light
    sources = _sources(pgns, light, probes, probe_above, probe_games, min_rating, birth_years)
    rows = _priced(sources, light, net)
    with progress("Fitting networks", full.FITS) as advance:
        trial = full.try_net(rows, models, net, seed, advance)
    _print_comparisons(trial.comparisons, form)
    path = output or settings.models / f"full-{slug(net.name)}.onnx"
    if not output and trial.shortfall:
        log.info("Not promoted: %s. Prices stay as they are", trial.shortfall)
        return
    try:
        write_whole(path, trial.content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    log.info("Wrote %s" if output else "Promoted to %s; restart the pricer to use it", path)


def train_ratings(
    pgns: options.Pgns,
    output: options.Output = Path("ratings_model.json"),
    event: Annotated[list[Path] | None, Option(help="A past Olympiad; repeatable.")] = None,
    host: Annotated[list[str] | None, Option(help="Each event's host, in the same order.")] = None,
    fast: Annotated[list[Path] | None, Option(help="Rapid and blitz games; repeatable.")] = None,
    fast_test: Annotated[list[Path] | None, Option(help="Other such games, to score.")] = None,
    birth_years: options.BirthYears = None,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Fit the ratings-only model, and print what each part is worth on events it did not see."""
    from plyodds_ingest.event.loader import load_event
    from plyodds_lab.data.games import pgn_files

    with lab_extra():
        from plyodds_lab.training.ratings import train as lab

    events = [load_event(path) for path in event or []]
    with progress("Fitting", len(events) + 1) as advance:
        ages = _birth_years(birth_years)
        results = lab.gather_results(pgn_files(pgns), events, ages)
        fitted = lab.fit_ratings(results, events, advance)
        fitted = lab.with_fast_games(fitted, pgn_files(fast), ages) if fast else fitted
    with writing(output) as file:
        file.write(fitted.model_dump_json(indent=1) + "\n")
    found = [
        *lab.findings(fitted, results, events, host or []),
        *lab.fast_findings(fitted.model, pgn_files(fast_test or []), ages),
    ]
    print_records(lab.EffectEstimate, found, form)


def evaluate(
    pgns: options.Pgns,
    model: options.ModelPath = None,
    probes: Probes = None,
    probe_above: ProbeAbove = None,
    probe_games: ProbeGames = None,
    min_rating: MinRating = 0,
    birth_years: options.BirthYears = None,
    since: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="Only events from this day on.")
    ] = None,
    chart: Annotated[Path | None, Option(help="Also draw reliability plots.")] = None,
    full: Annotated[bool, Option("--full", help="Score PLYODDS_NET and its tier instead.")] = False,
    every: Every = 3,
    seed: options.Seed = 0,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Score ratings, engine, anchor and model on finished games."""
    from plyodds_lab.evaluation import evaluate as lab
    from plyodds_lab.evaluation.full import compare_current
    from plyodds_pricer.models.full import load_models

    if chart:
        with lab_extra():
            from plyodds_lab.evaluation.charts import plot_reliability
    settings = load_settings()
    models = load_models(settings, model)
    light = models.light
    sources = _sources(pgns, light, probes, probe_above, probe_games, min_rating, birth_years)
    sources = replace(sources, since=int(f"{since:%Y%m%d}") if since else 0)
    if full:
        net = _net_source(settings, every)
        _print_comparisons(compare_current(_priced(sources, light, net), models, net, seed), form)
        return
    rows = _priced(sources, light)
    styles = dict.fromkeys(
        ("log_loss", "log_loss_low", "log_loss_high", "brier", "calibration"), ".4f"
    )
    styles |= dict.fromkeys(("gain", "gain_low", "gain_high"), "+.1%")
    styles |= {"movement": ".2f", "slope": "+.2f", "blunder_shown": ".0%", "error_ratio": ".2f"}
    print_records(lab.Score, lab.evaluate(rows, seed), form, styles)
    if chart:
        plot_reliability(chart, rows)


def _priced(sources: "Sources", model: "Model", net: "NetSource | None" = None) -> "Priced":
    from plyodds_common.ratings.model import shipped_ratings
    from plyodds_lab.evaluation.priced import price_games

    with progress("Probing and pricing games") as advance:
        sources = replace(sources, needs_probes=net is not None)
        return price_games(sources, model, shipped_ratings().model, advance, net)


def _net_source(settings: Settings, every: int) -> "NetSource":
    from plyodds_engine.lc0.download import require_onnx_net
    from plyodds_lab.data.net_views import NetSource

    net = NetSource.of(require_onnx_net(settings), settings.device, every)
    log.info("%s runs on %s", net.name, "the CPU" if net.device == "cpu" else "CUDA")
    return net


def _print_comparisons(comparisons: "list[Comparison]", form: Format) -> None:
    from plyodds_lab.evaluation.full import Comparison

    styles = dict.fromkeys(("gain", "gain_low", "gain_high"), "+.2%")
    print_records(Comparison, comparisons, form, styles | {"log_loss": ".4f", "calibration": ".4f"})


def _birth_years(path: Path | None) -> "PlayerList":
    from plyodds_ingest.tables.squads import PlayerList, read_player_list

    return read_player_list(path, "birth_year") if path else PlayerList([])


def _sources(
    pgns: list[Path],
    model: "Model | None",
    probes: Path | None,
    probe_above: int | None,
    probe_games: Path | None,
    min_rating: int,
    birth_years: Path | None,
) -> "Sources":
    """With the kind of search that `model` was fitted on; for a new model, that of --probes."""
    from plyodds_engine.stockfish.locate import find_stockfish
    from plyodds_lab.data.dataset import Sources
    from plyodds_lab.data.games import listed_games, pgn_files
    from plyodds_lab.data.probes import ProbeTable, Searcher

    settings, table = load_settings(), ProbeTable(probes)
    kind = model.card.search if model else table.kind or ONE_LINE
    if table.kind not in (None, kind):
        raise InputError(
            f"{probes} holds {table.kind} searches, and the model was fitted on {kind} ones: "
            "leave out --probes, or choose a model that was fitted on these"
        )
    cache = settings.cache / "lab"
    probing = probes is None or probe_above is not None or probe_games is not None
    return Sources(
        files=pgn_files(pgns),
        table=table,
        birth_years=_birth_years(birth_years),
        cache=cache,
        searcher=Searcher(find_stockfish(settings), cache, kind) if probing else None,
        probe_above=probe_above or 0,
        probe_only=listed_games(probe_games) if probe_games else None,
        min_rating=min_rating,
    )
