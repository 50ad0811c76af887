"""Which format an event has, and the round that it is playing."""

from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_simulator.formats.base import Format
from plyodds_simulator.formats.individual.format import Individuals
from plyodds_simulator.formats.olympiad.format import Olympiad


def format_of(tournament: Tournament) -> Format:
    return Olympiad() if tournament.rules.has_teams else Individuals(tournament.rules)


def current_round(tournament: Tournament) -> RoundSheet:
    """The first unfinished round: as published if it has been, else as the rules pair it."""
    done = tournament.completed
    sheet = tournament.rounds[done] if done < len(tournament.rounds) else RoundSheet()
    form = format_of(tournament)
    return sheet if sheet.matches or done >= form.last_round(tournament) else form.pair(tournament)
