"""Sorting a team PGN's games into those that make up its tournament, and the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.identity import Aliases
from plyodds_common.tournament.model import MAX_ROUNDS
from plyodds_ingest.pgn import rounds
from plyodds_ingest.pgn.extra_games import without_copies, without_titled_extras
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.players import with_one_name_each
from plyodds_ingest.pgn.teams import with_one_name_per_squad


@dataclass(frozen=True)
class RegularGames:
    """Games with one name for each player and team, and the number of their round."""

    games: Sequence[PgnGame]
    byes: Sequence[PgnGame]  # one side of each is nobody


def regular_games(games: Sequence[PgnGame], file: EventFile, findings: Findings) -> RegularGames:
    """Each of `games` must have a number of its own."""
    games = [replace(g, part=0) if g.part else g for g in without_titled_extras(games, findings)]
    aliases, last = Aliases(file.aliases), file.rounds or MAX_ROUNDS
    games = rounds.in_swiss([g for g in games if not g.placeholder or g.white.team], findings)
    within = [game for game in games if (game.round_and_table[0] or 0) <= last] or games
    for game in games if len(within) < len(games) else ():
        if (game.round_and_table[0] or 0) > last:
            findings.set_aside(game)
    games = with_one_name_each(
        with_one_name_per_squad(within, aliases, findings), aliases, True, findings
    )
    for game in games:
        if any(not player.team and player.name != "?" for player in (game.white, game.black)):
            raise InputError(f"{game.label} lacks a WhiteTeam or BlackTeam tag")

    def slot(game: PgnGame) -> object:
        board, teams = game.number_tag("board"), (game.white.team, game.black.team)
        players = game.number if "?" in game.names else (game.white.name, game.black.name)
        return game.round_and_table[0], teams, players, board

    games = without_copies(games, slot, findings)
    return RegularGames(
        games=[game for game in games if game.white.team and game.black.team],
        byes=[game for game in games if bool(game.white.team) != bool(game.black.team)],
    )
