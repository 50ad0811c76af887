"""What the rounds of a Swiss say: its results, who is still there, and the colour drawn by lot."""

from collections.abc import Sequence

from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_simulator.formats.olympiad.state import team_index
from plyodds_simulator.formats.tiebreaks.results import Results

WIN = 2  # in halves


def swiss_length(tournament: Tournament) -> int:
    return tournament.rules.plan[0].rounds or tournament.rules.rounds


def finished_rounds(tournament: Tournament) -> Sequence[RoundSheet]:
    return tournament.rounds[: min(tournament.completed, swiss_length(tournament))]


def results_of(tournament: Tournament, sheets: Sequence[RoundSheet]) -> Results:
    """As one run. A game that is not over scores nothing."""
    index = team_index(tournament)
    results = Results.blank(1, len(sheets), len(index))
    for at, sheet in enumerate(sheets):
        for match in sheet.matches:
            white, black = (int(2 * (gp or 0)) for gp in (match.white_gp, match.black_gp))
            results.add(at, index[match.white], index[match.black], white, black, match.forfeit)
        for names, halves in (sheet.byes + sheet.full_point_byes, WIN), (sheet.half_point_byes, 1):
            results.halves[0, at, [index[name] for name in names]] = halves
    return results


def excused(sheet: RoundSheet) -> set[str]:
    """Those who are said not to play in a round."""
    return {*sheet.unpaired, *sheet.half_point_byes, *sheet.full_point_byes}


def top_seed_has_white(tournament: Tournament) -> bool:
    """In round 1: as it was published, or as the rules say, or else yes."""
    index = team_index(tournament)
    for sheet in tournament.rounds[:1]:
        if seats := [(index[m.white], index[m.black]) for m in sheet.matches]:
            white, black = min(seats, key=min)
            return white < black
    return tournament.rules.plan[0].first_colour != "black"
