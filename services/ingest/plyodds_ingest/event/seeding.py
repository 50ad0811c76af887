"""Starting numbers, for an event whose source gives none."""

from dataclasses import replace

from plyodds_common.tournament.model import Team, Tournament


def seed_by_rating(tournament: Tournament) -> Tournament:
    """Starting numbers by the mean of the best four ratings, then the fifth, then the name."""
    year, boards = tournament.rules.year, tournament.rules.boards
    floor = 1000 if year and year < 2024 else 1400

    def strength(team: Team) -> tuple[int, int, str]:
        ratings = sorted((player.rating or floor for player in team.squad), reverse=True)
        ratings += [floor] * (boards + 1)
        return -sum(ratings[:boards]), -ratings[boards], team.name

    ordered = enumerate(sorted(tournament.teams, key=strength), start=1)
    teams = tuple(team.model_copy(update={"number": number}) for number, team in ordered)
    return replace(tournament, teams=teams)
