"""Filling the gaps in squads from lists of ratings and birth years."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from plyodds_common.chess.names import name_key, suggestion
from plyodds_common.chess.person_names import Likeness
from plyodds_common.errors import InputError
from plyodds_common.messages import Play
from plyodds_common.tournament.identity import Aliases, PlayerIndex
from plyodds_common.tournament.model import Board, Match, Player, Team, Tournament, shared
from plyodds_ingest.tables.players import PLAYER_COLUMNS, read_player, read_squad
from plyodds_ingest.tables.reader import read_table
from plyodds_ingest.tables.row import Row

log = logging.getLogger(__name__)

_LONG_LIST = 50_000
_FAR_APART = 400  # rating points: more than anybody but a child gains between two lists

_LISTED = ("rating", "rapid_rating", "blitz_rating", "birth_year")


class PlayerList:
    """A list of players, from which to fill in what another source does not say of one."""

    def __init__(
        self,
        players: Sequence[Player],
        aliases: Mapping[str, str] | None = None,
        loosest: Likeness = Likeness.TRANSLITERATED,
    ) -> None:
        self._index = PlayerIndex(map(Aliases(aliases).renamed, players), aliases, loosest)

    def find(self, player: Player) -> Player | None:
        """By FIDE id, or else by a name that fits only one person, in the list or in the team."""
        found = self._index.candidates(player.name, player.fide_id)
        if len(found) > 1 and not (player.fide_id and found[0].fide_id):
            own_team = [each for each in found if _same_team(each.team, player.team)]
            found = own_team or found
            one_id = found[0].fide_id and len({each.fide_id for each in found}) == 1
            if len(set(found)) > 1 and not one_id:
                return None
        return found[-1] if found else None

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


def read_player_list(
    path: Path, column: str, aliases: Mapping[str, str] | None = None
) -> PlayerList:
    """A table with `column`, and a name or a FIDE id for each player."""
    return _player_list(path, read_table(path, [column], PLAYER_COLUMNS), column, aliases)


def with_ratings(
    tournament: Tournament, path: Path, aliases: Mapping[str, str] | None = None
) -> Tournament:
    """Fill in missing ratings and birth years; a team with no squad takes the file's."""
    rows = read_table(path, ["rating"], PLAYER_COLUMNS)
    squads = _listed_squads(tournament.teams, rows, Aliases(aliases))
    teams = tuple(
        team.model_copy(update={"squad": squads[team.name]}) if team.name in squads else team
        for team in tournament.teams
    )
    tournament = replace(tournament, teams=teams)
    if squads and not _names_players(rows):
        return tournament
    listed = _player_list(path, rows, "rating", aliases)
    unrated = [player for team in teams for player in team.squad if not player.rating]
    if unrated and not squads and not any(map(listed.find, unrated)):
        log.warning("%s lists none of the %d players who have no rating", path, len(unrated))
    _warn_of_other_ratings(teams, listed, path)
    return with_players(tournament, listed.complete)


def _warn_of_other_ratings(teams: Sequence[Team], listed: PlayerList, path: Path) -> None:
    """The event's own rating counts, but one so far from the list's may be a namesake's."""
    pairs = ((player, listed.find(player)) for team in teams for player in team.squad)
    apart = [
        f"{own.name} has {own.rating}, not {other.rating}"
        for own, other in pairs
        if own.rating and other and other.rating and abs(own.rating - other.rating) > _FAR_APART
    ]
    if apart:
        log.warning("Ratings that are far from those in %s are kept: %s", path, "; ".join(apart))


def with_players(tournament: Tournament, change: Callable[[Player], Player]) -> Tournament:
    """Apply `change` to every squad member, and carry what squads know over to the boards."""
    teams = tuple(
        team.model_copy(update={"squad": tuple(map(change, team.squad))})
        for team in tournament.teams
    )
    squads = {team.name: PlayerList(team.squad, loosest=Likeness.INITIALLED) for team in teams}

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


def _player_list(
    path: Path, rows: Sequence[Row], column: str, aliases: Mapping[str, str] | None
) -> PlayerList:
    if not _names_players(rows):
        cause = "has no column named name or fide_id, or they are blank" if rows else "has no rows"
        raise InputError(f"{path} {cause}")
    if len(rows) > _LONG_LIST:
        log.info("Reading the %s players of %s", f"{len(rows):,}", path)
    players = [read_player(row, row.text("team"), "") for row in rows]
    values: dict[int, object] = {}
    for row, player in zip(rows, players, strict=True):
        value = getattr(player, column)
        if player.fide_id and values.setdefault(player.fide_id, value) != value:
            log.warning(
                "%s: FIDE id %d is listed again with another %s; the last row counts",
                row.place,
                player.fide_id,
                column,
            )
            break
    return PlayerList(players, aliases)


def _names_players(rows: Sequence[Row]) -> bool:
    return any(row.text("name") or row.text("fide_id") for row in rows)


def _same_team(one: str | None, other: str | None) -> bool:
    return bool(one and other and name_key(one) == name_key(other))


def _listed_squads(
    teams: Sequence[Team], rows: Sequence[Row], aliases: Aliases
) -> dict[str, tuple[Player, ...]]:
    """For the teams that have none, from rows that give a team's number or name."""
    if all(team.squad for team in teams):
        return {}
    by_number = {team.number: team for team in teams}
    by_name = {name_key(team.name): team for team in teams}
    own: dict[str, list[Row]] = defaultdict(list)
    strays = []
    for row in rows:
        number, name = row.whole("team_no"), aliases.ours(row.text("team") or "")
        team = (by_name.get(name_key(name)) if name else None) or by_number.get(number or -1)
        if team and not team.squad:
            own[team.name].append(row)
        elif not team and (number or name):
            strays.append(row)
    if strays:
        hint = suggestion(strays[0].text("team") or "", (team.name for team in teams))
        log.warning("%s: %d rows are of no team in the event%s", strays[0].place, len(strays), hint)
    return {team: read_squad(listed, team) for team, listed in own.items()}
