"""Questions about an EVENT, for the command line and the Python API alike."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from plyodds_common.chess.names import fold, suggestion
from plyodds_common.errors import InputError
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.settings import usable_cores
from plyodds_common.tournament.checks import why_incomplete, why_unrated
from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_ingest.event.loader import Event, load_event
from plyodds_simulator.formats import standings as ranking
from plyodds_simulator.formats.olympiad.format import expected_teams
from plyodds_simulator.formats.olympiad.pairing import pair_next_round
from plyodds_simulator.formats.olympiad.verify import check_pairings, same_ranks
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo import simulate as simulator

log = logging.getLogger(__name__)

_DIFFERENCES_SHOWN = 4


@dataclass(frozen=True)
class RoundCheck:
    """One round's row of `plyodds check`: our pairings and ranks against the published."""

    round: int
    matches: int
    same_opponents: int
    same_colours: int
    same_bye: bool
    ranked: int | None
    same_ranks: int | None
    differing: str


def standings(
    path: Path, after_round: int | None, ratings: Path | None, preset: str | None = None
) -> list[ranking.RankedTeam]:
    tournament = load_event(path, ratings, preset=preset).required_tournament()
    if after_round is not None:
        return ranking.standings(_played(path, tournament, after_round))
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


def pair(
    path: Path, number: int, without: Sequence[str], ratings: Path | None, preset: str | None = None
) -> RoundSheet:
    event = load_event(path, ratings, preset=preset)
    tournament = _seeded_swiss(event)
    last = min(len(tournament.rounds) + 1, tournament.rules.rounds)
    if not 1 <= number <= last:
        raise InputError(f"{path}: round {number} cannot be paired; rounds 1 to {last} can")
    before = _played(path, tournament, number - 1)
    sheet = tournament.rounds[number - 1] if number <= len(tournament.rounds) else RoundSheet()
    present = {team.name for team in tournament.teams} - set(sheet.unpaired) - before.withdrawn
    if sheet.matches and not event.numbers_known:  # a PGN marks a team unpaired by leaving it out
        present = sheet.present
    names = {fold(team.name): team.name for team in tournament.teams}
    for name in without:
        if fold(name) not in names:
            raise InputError(
                f"--without: no team is named {name!r}{suggestion(name, names.values())}"
            )
    present -= {names[fold(name)] for name in without}
    if not sheet.matches and (absent := sorted(present - expected_teams(before))):
        log.warning("%s missed the last two rounds; see --without", ", ".join(absent))
    return pair_next_round(before, number - 1, present)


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
    tournament = load_event(path, ratings, birth_years, preset=preset).required_tournament()
    if after_round is not None:
        played = _played(path, tournament, after_round)
        # A round that is paired but not begun is part of what is known now, not of the future.
        waiting = [s for s in tournament.rounds[after_round:][:1] if not s.started]
        tournament = replace(played, rounds=(*played.rounds, *waiting))
    scenario = Scenario.of(tournament, shipped_ratings().model, pins)
    return simulator.simulate(scenario, runs, seed, threads or usable_cores(), progress=progress)


def check(path: Path, ratings: Path | None, preset: str | None = None) -> list[RoundCheck]:
    tournament = _seeded_swiss(load_event(path, ratings, preset=preset))
    rows = []
    for number, sheet in enumerate(tournament.rounds[: tournament.completed + 1], start=1):
        if not sheet.matches:
            break
        found = check_pairings(tournament, number)
        ranks = sheet.ranks if sheet.finished else {}
        more = len(found.differing) - _DIFFERENCES_SHOWN
        shown = [*found.differing[:_DIFFERENCES_SHOWN], *[f"and {more} more"] * (more > 0)]
        rows.append(
            RoundCheck(
                round=number,
                matches=found.matches,
                same_opponents=found.same_opponents,
                same_colours=found.same_colours,
                same_bye=found.same_bye,
                ranked=len(ranks) or None,
                same_ranks=same_ranks(tournament, number, ranks) if ranks else None,
                differing="; ".join(shown),
            )
        )
    return rows


def _played(path: Path, tournament: Tournament, number: int) -> Tournament:
    if reason := why_incomplete(tournament, number):
        raise InputError(f"{path}: {reason}")
    return tournament.after_round(number)


def _seeded_swiss(event: Event) -> Tournament:
    tournament = event.required_tournament()
    if not tournament.rules.is_swiss:
        raise InputError(f"{event.path} is a {tournament.rules.format}, which has a fixed schedule")
    if not event.numbers_known and (reason := why_unrated(tournament)):
        raise InputError(f"{event.path} has no starting numbers, and {reason}")
    return tournament
