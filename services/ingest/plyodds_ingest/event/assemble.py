"""An event's tournament, from the best source that it has, checked against its format."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from plyodds_common.chess.names import suggestion
from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.model import (
    MAX_ROUNDS,
    MAX_TEAMS,
    OLYMPIAD_ROUNDS,
    Format,
    Rules,
    Tournament,
)
from plyodds_ingest.chess_results.to_tournament import OfficialRecord
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.to_tournament import tournament_from_games
from plyodds_ingest.tables.squads import (
    seed_by_rating,
    with_ratings,
)
from plyodds_ingest.tables.to_tournament import read_tables

log = logging.getLogger(__name__)


def assemble_tournament(
    path: Path,
    file: EventFile,
    games: Sequence[PgnGame],
    record: OfficialRecord | None,
    year: int | None,
) -> Tournament:
    rules = Rules(
        format=cast(Format, file.format or "olympiad"),
        tiebreaks=file.tiebreaks,
        playoff_winner=file.playoff_winner,
        year=year,
    )
    if record:
        tournament = record.tournament(rules)
    elif file.tables:
        tournament = read_tables(file.tables, rules)
    else:
        # Games after the last round are play-offs.
        last = file.rounds or _all_play_all_rounds(rules, len(_players(games)))
        regular = [g for g in games if not last or (g.round_and_table[0] or 0) <= last]
        tournament = tournament_from_games(file.pgn or path, regular or games, rules)
    if file.ratings:
        tournament = with_ratings(tournament, file.ratings, file.aliases)
    rounds = _length(path, file, tournament, games)
    tournament = replace(tournament, rules=Rules.model_validate(dict(rules) | {"rounds": rounds}))
    _check(path, tournament)
    return tournament if record or file.tables else seed_by_rating(tournament)


def _players(games: Sequence[PgnGame]) -> set[str]:
    return {game.tags.get(side, "") for game in games for side in ("white", "black")}


def _all_play_all_rounds(rules: Rules, players: int) -> int | None:
    cycles = {"round-robin": 1, "double-round-robin": 2}.get(rules.format)
    return cycles and cycles * (players - 1 + players % 2)


def _length(path: Path, file: EventFile, tournament: Tournament, games: Sequence[PgnGame]) -> int:
    rules, played = tournament.rules, len(tournament.rounds)
    rounds = _all_play_all_rounds(rules, len(tournament.teams))
    if rounds and file.rounds not in (None, rounds):
        raise InputError(
            f"{path}: a {rules.format} of {len(tournament.teams)} has {rounds} rounds, "
            f"not {file.rounds}"
        )
    rounds = rounds or file.rounds or (games[0].number_tag("eventrounds") if games else None)
    if not rounds and rules.format == "match":
        raise InputError(f"{path}: a match needs `rounds`, its number of games")
    rounds = rounds or max(OLYMPIAD_ROUNDS, played)
    if not played <= rounds <= MAX_ROUNDS:
        raise InputError(
            f"{path} has {played} rounds paired and {rounds} in all; the limit is {MAX_ROUNDS}"
        )
    return rounds


def _check(path: Path, tournament: Tournament) -> None:
    rules, names = tournament.rules, [team.name for team in tournament.teams]
    if not 2 <= len(names) <= (2 if rules.format == "match" else MAX_TEAMS):
        raise InputError(f"{path}: a field of {len(names)} does not fit the format {rules.format}")
    if rules.has_teams and rules.tiebreaks:
        raise InputError(f"{path}: an Olympiad's tie-breaks are fixed, so remove `tiebreaks`")
    if rules.playoff_winner and rules.playoff_winner not in names:
        hint = suggestion(rules.playoff_winner, names)
        raise InputError(f"{path}: playoff_winner {rules.playoff_winner!r} is not a player{hint}")


def warn_of_gaps(tournament: Tournament) -> None:
    if not tournament.rules.has_teams:
        return
    absences = sum(len(tournament.teams) - len(sheet.present) for sheet in tournament.rounds)
    short = sum(
        len(match.boards) < tournament.rules.boards
        for sheet in tournament.rounds
        for match in sheet.matches
    )
    if absences or short:
        log.warning(
            "A PGN records neither byes nor missing boards, so these score nothing: "
            "%d absences from a round, and the boards missing from %d matches",
            absences,
            short,
        )
