"""Who meets whom in the round that is being played, or is next."""

from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_simulator.formats.fixed.schedule import unlisted_games
from plyodds_simulator.formats.olympiad.pairing import pair_next_round

_GONE_AFTER = 2  # rounds missed in a row


def expected_teams(tournament: Tournament) -> set[str]:
    """Those who will be paired from now on: all but the ones that seem to have left."""
    recent = [sheet for sheet in tournament.rounds if sheet.matches][-_GONE_AFTER:]
    if len(recent) < _GONE_AFTER:
        return {team.name for team in tournament.teams} - tournament.withdrawn
    return set.union(*(sheet.present for sheet in recent)) - tournament.withdrawn


def current_round(tournament: Tournament) -> RoundSheet:
    """The first unfinished round: as published if it has been, else as the rules pair it."""
    done = tournament.completed
    sheet = tournament.rounds[done] if done < len(tournament.rounds) else RoundSheet()
    if sheet.matches or done == tournament.rules.rounds:
        return sheet
    if tournament.rules.is_swiss:
        return pair_next_round(tournament, done, expected_teams(tournament) - set(sheet.unpaired))
    return RoundSheet(matches=tuple(unlisted_games(tournament)[done]))
