"""Pairing a Swiss's round by its rules, and checking the rounds that were published."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from plyodds.tasks.tournament import played_to
from plyodds_common.chess.names import fold, suggestion
from plyodds_common.chess.person_names import Likeness
from plyodds_common.errors import InputError
from plyodds_common.tournament.checks import why_unrated
from plyodds_common.tournament.identity import PlayerIndex
from plyodds_common.tournament.model import Player, RoundSheet, Tournament
from plyodds_ingest.event.loader import Event, load_event
from plyodds_simulator.formats.olympiad.format import expected_teams
from plyodds_simulator.formats.swiss.exact import RULE_BOOK
from plyodds_simulator.formats.swiss.history import excused, swiss_length
from plyodds_simulator.formats.swiss.table import expected_players
from plyodds_simulator.formats.verify import check_pairings, pair_by_the_rules, same_ranks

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


def pair(
    path: Path, number: int, without: Sequence[str], ratings: Path | None, preset: str | None = None
) -> RoundSheet:
    event = load_event(path, ratings, preset=preset)
    tournament = _seeded_swiss(event)
    last = min(len(tournament.rounds) + 1, swiss_length(tournament))
    if not 1 <= number <= last:
        raise InputError(f"{path}: round {number} cannot be paired; rounds 1 to {last} can")
    before, has_teams = played_to(path, tournament, number - 1), tournament.rules.has_teams
    sheet = tournament.rounds[number - 1] if number <= len(tournament.rounds) else RoundSheet()
    present = {team.name for team in tournament.teams} - excused(sheet) - before.withdrawn
    if sheet.matches and not (has_teams and event.numbers_known):
        present = sheet.present  # a PGN marks an entrant unpaired by leaving it out
    present -= {_left_out(tournament, name) for name in without}
    expected = expected_teams(before) if has_teams else expected_players(before)
    if not sheet.matches and (absent := sorted(present - expected)):
        names = (", " if has_teams else "; ").join(absent)
        log.warning("%s missed the last two rounds; see --without", names)
    return pair_by_the_rules(tournament, number, present)


def check(
    path: Path,
    ratings: Path | None,
    preset: str | None = None,
    progress: Callable[[int], None] = lambda _: None,
) -> list[RoundCheck]:
    tournament = _seeded_swiss(load_event(path, ratings, preset=preset))
    last, rows = min(tournament.completed + 1, swiss_length(tournament)), []
    for number, sheet in enumerate(tournament.rounds[:last], start=1):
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
        progress(1)
    if not tournament.rules.has_teams and any(row.same_ranks != row.ranked for row in rows):
        names = ", ".join(tournament.rules.plan[0].tiebreaks) or "none"
        log.info("Our tie-breaks are %s. If the event had others, list them in `tiebreaks`", names)
    return rows


def _left_out(tournament: Tournament, written: str) -> str:
    """The entrant whom `--without` means. A player may go by a surname, if it is nobody else's."""
    names = [team.name for team in tournament.teams]
    found = [name for name in names if fold(name) == fold(written)]
    if not (found or tournament.rules.has_teams):
        field = PlayerIndex((Player(name=name) for name in names), loosest=Likeness.SHORTENED)
        found = [player.name for player in field.candidates(written)]
    if len(found) > 1:
        raise InputError(f"--without: {written!r} could be {' or '.join(found)}")
    if not found:
        entrant, hint = tournament.rules.entrant, suggestion(written, names)
        raise InputError(f"--without: no {entrant} is named {written!r}{hint}")
    return found[0]


def _seeded_swiss(event: Event) -> Tournament:
    tournament = event.required_tournament()
    if not tournament.rules.is_swiss:
        raise InputError(f"{event.path} is a {tournament.rules.kind}, which has a fixed schedule")
    if not event.numbers_known and (reason := why_unrated(tournament)):
        raise InputError(f"{event.path} has no starting numbers, and {reason}")
    if not tournament.rules.has_teams:
        log.info("Pairings follow %s", RULE_BOOK)
    return tournament
