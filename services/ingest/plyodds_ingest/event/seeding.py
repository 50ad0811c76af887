"""Starting numbers, for an event whose source gives none."""

from collections.abc import Sequence
from dataclasses import replace

from plyodds_common.tournament.model import Team, Tournament
from plyodds_ingest.individual.swiss import order_of_first_round
from plyodds_ingest.pgn.game import PgnGame

_TITLES = ("GM", "IM", "WGM", "FM", "WIM", "CM", "WFM", "WCM")


def seeded(tournament: Tournament, games: Sequence[PgnGame]) -> tuple[Tournament, bool]:
    """And whether the numbers are those that its first round shows."""
    rules = tournament.rules
    shown = rules.is_swiss and not rules.has_teams and tournament.rounds
    if order := order_of_first_round(tournament, games) if shown else None:
        teams = {team.name: team for team in tournament.teams}
        return _numbered(tournament, [teams[name] for name in order]), True
    return seed_by_rating(tournament), False


def seed_by_rating(tournament: Tournament) -> Tournament:
    """Teams by the mean of the best four ratings, then the fifth, then the name.

    Players go by their rating, then their title, then their name.
    """
    rules = tournament.rules
    floor = 1000 if rules.year and rules.year < 2024 else 1400

    speed = "classical" if rules.has_teams or rules.is_fixed(0) else rules.speed

    def strength(team: Team) -> tuple[int, int, str]:
        ratings = sorted((p.rating_for(speed) or floor for p in team.squad), reverse=True)
        ratings += [floor] * (rules.boards + 1)
        if rules.has_teams:
            return -sum(ratings[: rules.boards]), -ratings[rules.boards], team.name
        title = team.squad[0].title if team.squad else None
        return -ratings[0], _TITLES.index(title) if title in _TITLES else len(_TITLES), team.name

    return _numbered(tournament, sorted(tournament.teams, key=strength))


def _numbered(tournament: Tournament, order: Sequence[Team]) -> Tournament:
    teams = tuple(team.model_copy(update={"number": n}) for n, team in enumerate(order, start=1))
    return replace(tournament, teams=teams)
