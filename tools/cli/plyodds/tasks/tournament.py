"""Questions about an EVENT, for the command line and the Python API alike."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from plyodds_common.errors import InputError
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.settings import usable_cores
from plyodds_common.tournament.checks import why_incomplete
from plyodds_common.tournament.model import Tournament
from plyodds_ingest.event.loader import load_event
from plyodds_simulator.formats import standings as ranking
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo import simulate as simulator

log = logging.getLogger(__name__)


def standings(
    path: Path, after_round: int | None, ratings: Path | None, preset: str | None = None
) -> list[ranking.RankedTeam]:
    tournament = load_event(path, ratings, preset=preset).required_tournament()
    if after_round is not None:
        return ranking.standings(played_to(path, tournament, after_round))
    # In a fixed schedule, a round that lacks a result does not hold up the later ones.
    number = tournament.completed if tournament.rules.is_swiss else tournament.last_finished
    if tournament.completed < len(tournament.rounds):
        log.warning(
            "These are the standings after round %d, %s %s",
            number,
            "as" if number == tournament.completed else "but",
            why_incomplete(tournament, tournament.completed + 1),
        )
    return ranking.standings(tournament.after_round(number))


def standings_table(rows: Sequence[ranking.RankedTeam]) -> dict[str, list[Any]]:
    """By column. A Swiss of individuals has one more for each of its tie-breaks."""
    usual = [each.name for each in fields(ranking.RankedTeam) if each.name != "tiebreaks"]
    return {name: [getattr(row, name) for row in rows] for name in usual} | {
        name.replace("-", "_"): [row.tiebreaks[name] for row in rows] for name in rows[0].tiebreaks
    }


def simulate(
    path: Path,
    after_round: int | None,
    runs: int,
    seed: int,
    threads: int | None,
    pins: Sequence[str],
    ratings: Path | None,
    birth_years: Path | None,
    progress: Callable[[int], None] = lambda _: None,
    preset: str | None = None,
) -> simulator.Simulation:
    """From `after_round`, or else from all that is known, a round under way included."""
    event = load_event(path, ratings, birth_years, preset=preset)
    tournament = known_after(path, event.required_tournament(), after_round)
    scenario = Scenario.of(tournament, shipped_ratings().model, pins)
    event.warn_of_odds(tournament)
    return simulator.simulate(scenario, runs, seed, threads or usable_cores(), progress=progress)


def known_after(path: Path, tournament: Tournament, number: int | None) -> Tournament:
    """A round that is paired but not begun is part of what is known, not of the future."""
    if number is None:
        return tournament
    played = played_to(path, tournament, number)
    waiting = [sheet for sheet in tournament.rounds[number:][:1] if not sheet.started]
    return replace(played, rounds=(*played.rounds, *waiting))


def played_to(path: Path, tournament: Tournament, number: int) -> Tournament:
    """The event after a round, which must have been played."""
    if reason := why_incomplete(tournament, number):
        raise InputError(f"{path}: {reason}")
    return tournament.after_round(number)
