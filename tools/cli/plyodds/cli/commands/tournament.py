"""Commands about a tournament: standings, pair, simulate and check."""

import logging
from enum import StrEnum
from typing import Annotated

from typer import Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.output import Format, print_records, print_rows

log = logging.getLogger(__name__)


class View(StrEnum):
    """A table that `simulate --show` can print."""

    TEAMS = "teams"
    POINTS = "points"
    RANKS = "ranks"
    PATHS = "paths"
    OPPONENTS = "opponents"
    MATCHES = "matches"
    REACH = "reach"
    WHAT_IF = "what-if"
    LEVERAGE = "leverage"


def standings(
    event: options.EventPath,
    after_round: options.AfterRound = None,
    ratings: options.Ratings = None,
    form: options.FormatOption = Format.TABLE,
    preset: options.Preset = None,
) -> None:
    """The official ranking, after the last finished round."""
    from plyodds.tasks import tournament

    table = tournament.standings_table(tournament.standings(event, after_round, ratings, preset))
    styles = dict.fromkeys(["sb", "sonneborn_berger"], "g")
    print_rows(list(table), zip(*table.values(), strict=True), form, styles)


def pair(
    event: options.EventPath,
    number: Annotated[int, Option("--round", help="The round to pair.")],
    without: Annotated[
        list[str] | None, Option(help="Leave out a team or player; repeatable.")
    ] = None,
    ratings: options.Ratings = None,
    form: options.FormatOption = Format.TABLE,
    preset: options.Preset = None,
) -> None:
    """Pair a round from the earlier ones, ignoring any published pairing."""
    from plyodds.tasks import pairings

    sheet = pairings.pair(event, number, without or [], ratings, preset)
    print_rows(["white", "black"], [(match.white, match.black) for match in sheet.matches], form)
    for team in sheet.byes:
        log.info("%s has the bye", team)


def simulate(
    event: options.EventPath,
    after_round: options.AfterRound = None,
    runs: options.Runs = 50_000,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    pin: Annotated[
        list[str] | None,
        Option(help="Suppose a result, such as India=win, 9:India=2.5 or a player's; repeatable."),
    ] = None,
    show: Annotated[View, Option(help="Which table to print.")] = View.TEAMS,
    ratings: options.Ratings = None,
    birth_years: options.BirthYears = None,
    form: options.FormatOption = Format.TABLE,
    preset: options.Preset = None,
) -> None:
    """Forecast the event by playing it out under the official rules."""
    from plyodds.cli import tables
    from plyodds.tasks import tournament

    with progress("Simulating", runs) as advance:
        simulation = tournament.simulate(
            event,
            after_round,
            runs,
            seed,
            threads,
            pin or [],
            ratings,
            birth_years,
            advance,
            preset,
        )
    columns, rows = tables.VIEWS[show](simulation)
    styles = {name: ".2%" for name in columns if name.startswith("p")}
    print_rows(columns, rows, form, styles | {"points": "g", "mean_mp": ".2f"})


def check(
    event: options.EventPath,
    ratings: options.Ratings = None,
    form: options.FormatOption = Format.TABLE,
    preset: options.Preset = None,
) -> None:
    """Compare our pairings and ranks with the published ones, round by round."""
    from plyodds.tasks import pairings

    with progress("Rounds checked") as advance:
        rows = pairings.check(event, ratings, preset, advance)
    print_records(pairings.RoundCheck, rows, form)
