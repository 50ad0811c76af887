"""Filling the gaps in squads, and deriving starting numbers from them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from plyodds_common.chess.names import fold
from plyodds_common.errors import InputError
from plyodds_common.messages import Play
from plyodds_common.tournament.model import Board, Match, Player, Team, Tournament, shared
from plyodds_ingest.tables.reader import Row, read_table
from plyodds_ingest.tables.to_tournament import read_player

_LISTED = ("rating", "rapid_rating", "blitz_rating", "birth_year")


class PlayerList:
    """Looks players up by FIDE id, or else by a name that only one of them has."""

    def __init__(self, players: Sequence[Player]) -> None:
        self._by_id = {player.fide_id: player for player in players if player.fide_id}
        namesakes = Counter(fold(player.name) for player in players)
        self._by_name = {fold(p.name): p for p in players if namesakes[fold(p.name)] == 1}

    def find(self, player: Player) -> Player | None:
        if player.fide_id in self._by_id:
            return self._by_id[player.fide_id]
        named = self._by_name.get(fold(player.name)) if fold(player.name) else None
        return None if named and named.fide_id and player.fide_id else named

    def complete(self, player: Player, fields: Sequence[str] = _LISTED) -> Player:
        """The player with any of `fields` that were missing filled in."""
        listed = self.find(player)
        if listed is None:
            return player
        filled = {name: getattr(player, name) or getattr(listed, name) for name in fields}
        return shared(player.model_copy(update=filled))

    def with_age(self, player: Player) -> Player:
        return self.complete(player, ["birth_year"])

    def with_ages(self, play: Play) -> Play:
        sides = {"white": self.with_age(play.white), "black": self.with_age(play.black)}
        return play.model_copy(update=sides)


def read_player_list(path: Path, column: str) -> PlayerList:
    """A table with `column`, and a name or a FIDE id for each player."""
    return PlayerList([read_player(row, None, "") for row in _player_rows(path, column)])


def with_ratings(tournament: Tournament, path: Path) -> Tournament:
    """Fill in missing ratings and birth years; a team with no squad takes the file's."""
    rows = read_table(path, ["rating"])
    teams = tuple(
        team if team.squad else team.model_copy(update={"squad": _listed_squad(team, rows)})
        for team in tournament.teams
    )
    if teams != tournament.teams and not _names_players(rows):
        return replace(tournament, teams=teams)
    return with_players(replace(tournament, teams=teams), read_player_list(path, "rating").complete)


def with_players(tournament: Tournament, change: Callable[[Player], Player]) -> Tournament:
    """Apply `change` to every squad member, and carry what squads know over to the boards."""
    teams = tuple(
        team.model_copy(update={"squad": tuple(map(change, team.squad))})
        for team in tournament.teams
    )
    squads = {team.name: PlayerList(team.squad) for team in teams}

    def seated(board: Board) -> Board:
        sides = {"white": board.white, "black": board.black}
        known = {side: squads[p.team or ""].complete(p) for side, p in sides.items()}
        return board.model_copy(update=known)

    def lined_up(match: Match) -> Match:
        return match.model_copy(update={"boards": tuple(map(seated, match.boards))})

    rounds = tuple(
        sheet.model_copy(update={"matches": tuple(map(lined_up, sheet.matches))})
        for sheet in tournament.rounds
    )
    return replace(tournament, teams=teams, rounds=rounds)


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


def _player_rows(path: Path, column: str) -> list[Row]:
    rows = read_table(path, [column])
    if not _names_players(rows):
        raise InputError(f"{path} has no column named name or fide_id")
    return rows


def _names_players(rows: Sequence[Row]) -> bool:
    return any(row.text("name") or row.text("fide_id") for row in rows)


def _listed_squad(team: Team, rows: Sequence[Row]) -> tuple[Player, ...]:
    own = [
        row
        for row in rows
        if row.whole("team_no") == team.number or fold(row.text("team") or "") == fold(team.name)
    ]
    return tuple(read_player(row, team.name, f"{team.name} {n}") for n, row in enumerate(own, 1))
