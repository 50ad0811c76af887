"""Why a tournament cannot be forecast, in words for the user."""

from collections.abc import Sequence

from plyodds_common.tournament.model import Player, Tournament

_MOST_WAYS = 81  # in which missing results could have gone: two team matches, or four games
_MOST_NAMED = 3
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


def what_odds_lack(tournament: Tournament) -> list[str]:
    """A warning for each thing that title odds rest on, and that is not known of some players."""
    rules, warnings = tournament.rules, []
    players = [player for team in tournament.teams for player in team.squad]
    if ageless := [player for player in players if player.birth_year is None]:
        warnings.append(
            f"Ages are absent for {_some(ageless, players)}. The young outplay their ratings, so "
            "title odds may be off by ten points; give each `birth_year`, or --birth-years FILE"
        )
    if len(ageless) < len(players) and rules.year is None:
        warnings.append("Ages are left out, as the event's year is not known; set `year`")
    unrated = [player for player in players if not player.rating_for(rules.speed)]
    if unrated and not rules.has_teams:  # a team's unrated players are seldom an oversight
        warnings.append(
            f"Ratings are absent for {_some(unrated, players)}, whose strength is guessed from "
            "the field's; see --ratings FILE"
        )
    return warnings


def _some(some: Sequence[Player], players: Sequence[Player]) -> str:
    named = len(some) <= _MOST_NAMED and len(some) < len(players)
    names = f" ({'; '.join(player.name for player in some)})" * named
    return f"{len(some)} of {len(players)} players{names}"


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
