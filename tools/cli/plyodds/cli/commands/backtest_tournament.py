"""The command `backtest tournament`."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.output import Format, print_records
from plyodds_common.errors import InputError
from plyodds_common.settings import usable_cores

log = logging.getLogger(__name__)

_STYLES = {
    **dict.fromkeys(("p_winner", "coverage", "band_mass"), ".1%"),
    **dict.fromkeys(("said", "won", "won_low", "won_high"), ".1%"),
    **{"odds_from": ".0%", "odds_to": ".0%", "ours": ".3f", "theirs": ".3f"},
    **{"mae": ".2f", "mae_top20": ".2f", "bias": "+.2f", "bias_top20": "+.2f"},
    **dict.fromkeys(("saved", "saved_low", "saved_high"), "+.3f"),
}


class Table(StrEnum):
    """A table that a backtest of events can print."""

    ROUNDS = "rounds"
    EVENTS = "events"
    SUMMARY = "summary"
    CALIBRATION = "calibration"
    PEERS = "peers"


def tournament(
    events: Annotated[list[Path], Argument(metavar="EVENT...", help="Finished events.")],
    peers: Annotated[
        Path | None,
        Option(help="Others' forecasts. Default: a peer-forecasts.csv beside the event."),
    ] = None,
    runs: options.Runs = 20_000,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    ratings: options.Ratings = None,
    birth_years: options.BirthYears = None,
    form: options.FormatOption = Format.TABLE,
    preset: options.Preset = None,
    show: Annotated[list[Table] | None, Option(help="Repeatable. Default: rounds.")] = None,
    keep_going: Annotated[
        bool, Option("--keep-going", help="Name the events that cannot be scored, and go on.")
    ] = False,
) -> None:
    """Forecast past events from before each round, with a model that never saw them."""
    from plyodds_ingest.event.loader import load_event
    from plyodds_ingest.tables.squads import PlayerList, read_player_list
    from plyodds_lab.backtest.tournament import summary
    from plyodds_lab.backtest.tournament.forecasts import (
        Checkpoint,
        backtest,
        scorable,
        unseen_model,
    )
    from plyodds_lab.backtest.tournament.peers import read_peers

    tables, scored, work = show or [Table.ROUNDS], [], (runs, seed, threads or usable_cores())
    if len(tables) > 1 and form != Format.TABLE:
        raise InputError(f"--format {form} holds one table, so give --show once")
    given = read_peers(peers) if peers else None
    ages = read_player_list(birth_years, "birth_year") if birth_years else PlayerList([])
    loaded = []
    with progress("Reading events", len(events)) as advance:
        for path in events:
            try:
                loaded.append(scorable(load_event(path, ratings, preset=preset), ages))
            except InputError as error:
                if not keep_going:
                    raise
                log.warning("Left out: %s", error)
            advance(1)
    if not loaded:
        raise InputError("none of the events can be scored")
    rounds = sum(event.required_tournament().rules.rounds for event in loaded)
    with progress("Forecasting", rounds) as advance:
        for event in loaded:
            played = event.required_tournament()
            beside = event.path.resolve().parent / "peer-forecasts.csv"
            others = given or (read_peers(beside) if beside.exists() else {})
            model = unseen_model(played)
            ours = plain = list(backtest(event, model, others, *work, advance))
            if model.players and {Table.EVENTS, Table.SUMMARY}.intersection(tables):
                plain = list(backtest(event, model.model_copy(update={"players": None}), {}, *work))
            scored.append(summary.ScoredEvent(event.name, played, ours, plain))
    records = {
        Table.ROUNDS: (Checkpoint, (each.row for event in scored for each in event.ours)),
        Table.EVENTS: (summary.Comparison, summary.by_event(scored, seed)),
        Table.SUMMARY: (summary.Comparison, summary.by_group(scored, seed)),
        Table.CALIBRATION: (summary.CalibrationBin, summary.calibration(scored, seed)),
        Table.PEERS: (summary.Comparison, summary.by_peer(scored, seed)),
    }
    for number, table in enumerate(tables):
        print(end="\n" * (number > 0))
        print_records(*records[table], form, _STYLES)
