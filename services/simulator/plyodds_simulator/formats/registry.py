"""Which format an event has, and the round that it is playing."""

from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_simulator.formats.base import Format
from plyodds_simulator.formats.fixed.format import FixedSchedule
from plyodds_simulator.formats.olympiad.format import Olympiad


def format_of(tournament: Tournament) -> Format:
    return Olympiad() if tournament.rules.format == "olympiad" else FixedSchedule()


def current_round(tournament: Tournament) -> RoundSheet:
    """The first unfinished round: as published if it has been, else as the rules pair it."""
    done = tournament.completed
    sheet = tournament.rounds[done] if done < len(tournament.rounds) else RoundSheet()
    over = done == tournament.rules.rounds
    return sheet if sheet.matches or over else format_of(tournament).pair(tournament)
