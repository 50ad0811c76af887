"""Why a tournament cannot be forecast, in words for the user."""

from plyodds_common.tournament.model import Tournament

_MOST_WAYS = 81  # in which missing results could have gone: two team matches, or four games
_SWISS_SLACK = 3  # more players than rounds, or late rounds cannot be paired without a rematch


def why_unrated(tournament: Tournament) -> str | None:
    """Why the squads cannot carry a forecast or a seeding, if they cannot."""
    seats = tournament.rules.boards
    players = sum(max(len(team.squad), seats) for team in tournament.teams)
    speed = tournament.rules.speed
    rated = sum(bool(p.rating_for(speed)) for team in tournament.teams for p in team.squad)
    if rated > players / 2:
        return None
    return (
        f"most ratings are missing ({players - rated} of {players} players have none); "
        "supply them with --ratings FILE"
    )


def absent_ages(tournament: Tournament) -> str | None:
    """A warning, if the odds rest on players whose ages are not known."""
    players = [player for team in tournament.teams for player in team.squad]
    if not (ageless := sum(player.birth_year is None for player in players)):
        return None
    return (
        f"Ages are absent for {ageless} of {len(players)} players. The young outplay their "
        "ratings, so title odds may be off by ten points; supply ages with --birth-years FILE"
    )


def why_no_title_odds(tournament: Tournament) -> str | None:
    rules, teams = tournament.rules, len(tournament.teams)
    rounds = rules.plan[0].rounds or 0
    if rules.is_swiss and teams < (2 * rounds if rules.has_teams else rounds + _SWISS_SLACK):
        return (
            f"{teams} {rules.entrant}s are too few for a Swiss of {rounds} rounds; "
            "if the event is shorter, set `rounds` in an event.toml"
        )
    ways = (2 * rules.boards + 1) ** len(tournament.missing)
    if ways > _MOST_WAYS or not all(sheet.matches for sheet in tournament.rounds[:-1]):
        return why_incomplete(tournament, tournament.completed + 1)
    return why_unrated(tournament)


def why_incomplete(tournament: Tournament, number: int) -> str | None:
    """Why the rounds up to `number` cannot be taken as played, if they cannot."""
    if not 0 <= number <= len(tournament.rounds):
        return f"there is no round {number}: {rounds_so_far(len(tournament.rounds))}"
    for earlier, sheet in enumerate(tournament.rounds[:number], start=1):
        if not sheet.matches:
            return f"round {earlier} has no matches"
        if match := next((m for m in sheet.matches if not m.finished), None):
            return f"round {earlier} has no result for {match.white} - {match.black}"
    return None


def rounds_so_far(last: int) -> str:
    return f"the event has rounds 1 to {last}" if last else "no round has been paired"
