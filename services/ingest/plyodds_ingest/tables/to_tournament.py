"""A tournament from a folder of tables: teams, matches, and optionally players and boards."""

import logging
from collections import defaultdict
from pathlib import Path

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import MAX_TEAMS, Player, Rules, Tournament
from plyodds_common.tournament.notation import read_rank
from plyodds_ingest.tables.folder import find_table, misnamed_table
from plyodds_ingest.tables.matches import read_rounds
from plyodds_ingest.tables.players import MAX_SQUAD, PLAYER_COLUMNS, read_squad
from plyodds_ingest.tables.reader import read_table
from plyodds_ingest.tables.row import Row
from plyodds_ingest.tables.teams import TeamList

log = logging.getLogger(__name__)


def read_tables(folder: Path, rules: Rules) -> Tournament:
    listed = TeamList(_required(folder, "teams"))
    matches, boards = _required(folder, "matches"), _optional(folder, "boards")
    squads = _squads(_optional(folder, "players"), listed)
    teams = tuple(
        team.model_copy(update={"squad": squads.get(team.name, ())})
        for _, team in sorted(listed.teams.items())
    )
    sheets = read_rounds(matches, boards, listed, rules.boards)
    rounds = tuple(
        sheet.model_copy(update={"ranks": _ranks(folder, number, listed, number == len(sheets))})
        for number, sheet in enumerate(sheets, start=1)
    )
    return Tournament(rules, teams, rounds)


def _required(folder: Path, name: str) -> Path:
    if path := find_table(folder, name):
        return path
    raise InputError(f"{folder} has no {name}.csv{misnamed_table(folder, name)}")


def _optional(folder: Path, name: str) -> Path | None:
    path = find_table(folder, name)
    if not path and (hint := misnamed_table(folder, name)):
        log.warning("%s has no %s.csv%s", folder, name, hint)
    return path


def _squads(path: Path | None, teams: TeamList) -> dict[str, tuple[Player, ...]]:
    if path is None:
        return {}
    by_team: dict[str, list[Row]] = defaultdict(list)
    for row in read_table(path, ["team_no", "rating"], PLAYER_COLUMNS, MAX_TEAMS * MAX_SQUAD):
        if not teams.stand_in(row, "team_no"):
            by_team[teams.name(row, "team_no")].append(row)
    return {team: read_squad(rows, team) for team, rows in by_team.items()}


def _ranks(folder: Path, number: int, teams: TeamList, final: bool) -> dict[str, int]:
    """Published ranks. They are only ever compared with ours, so they cannot leak a result."""
    path = find_table(folder, f"rank_after_round{number}")
    path = path or (find_table(folder, "final") if final else None)
    ranks, rank, strays = {}, 1, []
    for row in read_table(path, ["rank", "team_no"], most_rows=MAX_TEAMS) if path else []:
        rank = row.read("rank", read_rank) or rank  # a blank repeats the rank above
        if row.whole("team_no") in teams.teams:
            ranks[teams.name(row, "team_no")] = rank
        else:
            strays.append(row)
    if strays:
        log.warning("%s: %d ranks are of no listed team", strays[0].place, len(strays))
    return ranks
