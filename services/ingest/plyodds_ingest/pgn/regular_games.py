"""Sorting a PGN's games into those that make up its tournament, and the rest."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.identity import Aliases
from plyodds_common.tournament.model import MAX_ROUNDS, MAX_TEAMS, POINTS, Rules
from plyodds_ingest.pgn import rounds
from plyodds_ingest.pgn.extra_games import EXTRA, without_copies, without_titled_extras
from plyodds_ingest.pgn.findings import Findings, listed
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.players import with_one_name_each
from plyodds_ingest.pgn.teams import with_one_name_per_squad

_SPELLINGS_EACH = 2  # on average, before a field is too large to be worth sorting out


@dataclass(frozen=True)
class RegularGames:
    """Games with one name for each player and team, and the number of their round."""

    games: Sequence[PgnGame]
    byes: Sequence[PgnGame]  # one side of each is nobody


def regular_games(
    games: Sequence[PgnGame], rules: Rules, file: EventFile, findings: Findings
) -> RegularGames:
    """Each of `games` must have a number of its own."""
    tags = ("whiteteam", "blackteam") if rules.has_teams else ("white", "black")
    spellings = len({game.tags.get(tag) for game in games for tag in tags})
    if spellings > _SPELLINGS_EACH * MAX_TEAMS:
        raise InputError(f"a field of {spellings:,} is over the limit of {MAX_TEAMS}")
    games = without_titled_extras(games, findings)
    return (
        _of_teams(games, file, findings)
        if rules.has_teams
        else (_of_players(games, rules, file, findings))
    )


def _of_teams(games: Sequence[PgnGame], file: EventFile, findings: Findings) -> RegularGames:
    aliases, last = Aliases(file.aliases), file.rounds or MAX_ROUNDS
    games = rounds.in_swiss([g for g in games if not g.placeholder or g.white.team], findings)
    within = [game for game in games if (game.round_and_table[0] or 0) <= last] or games
    for game in games if len(within) < len(games) else ():
        if (game.round_and_table[0] or 0) > last:
            findings.add(EXTRA, game.brief)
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


def _of_players(
    games: Sequence[PgnGame], rules: Rules, file: EventFile, findings: Findings
) -> RegularGames:
    games = with_one_name_each(games, Aliases(file.aliases), False, findings)
    field = Counter(name for game in games for name in game.names if name != "?")
    if len(field) < 2 or (rules.format == "match" and len(field) > 2):
        players = [f"{name} in {times} of the games" for name, times in field.most_common()]
        raise InputError(
            f"a field of {len(field)} does not fit the format {rules.format}"
            + f": {listed(players)}. If two names are one player's, see [aliases]" * bool(field)
        )
    games = _with_deduced_opponents(games, field, rules, findings)
    for game in games:
        if game.white.name == game.black.name != "?":
            raise InputError(f"{game.label}: two players of one name need FIDE ids")
        if "?" in game.names and not game.unplayed and game.result != "*" and len(game.names) < 2:
            findings.add("Games of unnamed players are left out", game.brief)
    named = [game for game in games if "?" not in game.names]
    last = rules.all_play_all_rounds(len(field))
    if rules.meetings and last:
        if last > MAX_ROUNDS:
            raise InputError(
                f"a {rules.format} of {len(field)} has {last} rounds; the limit is {MAX_ROUNDS}"
            )
        regular = rounds.in_round_robin(named, rules.meetings, last, findings)
    else:
        regular = rounds.in_match(named, file.rounds, findings)
    byes = [game for game in games if "?" in game.names and len(game.names) == 2]
    for game in byes:
        if game.result != "*" and _points_of_named(game):
            findings.add(f"A game against nobody scores nothing in a {rules.format}", game.brief)
    return RegularGames(regular, byes)


def _points_of_named(game: PgnGame) -> float:
    return POINTS.get(game.result, (0, 0))[game.white.name == "?"]


def _with_deduced_opponents(
    games: Sequence[PgnGame], field: Collection[str], rules: Rules, findings: Findings
) -> list[PgnGame]:
    """A result against nobody is against the one player who is otherwise missing from the round."""
    present: defaultdict[int | None, set[str]] = defaultdict(set)
    met = Counter(game.names for game in games)
    for game in games:
        present[game.round_and_table[0]] |= game.names

    def completed(game: PgnGame) -> PgnGame:
        number = game.round_and_table[0]
        if not number or "?" not in game.names or len(game.names) < 2:
            return game
        absent = set(field) - present[number]
        owed = met[game.names - {"?"} | absent] < (rules.meetings or MAX_ROUNDS)
        if len(absent) != 1 or not owed or (game.unplayed and _points_of_named(game) < 1):
            return game
        game = game.with_tags({"White" if game.white.name == "?" else "Black": absent.pop()})
        findings.add("An unnamed opponent is taken for the one player left over", game.brief)
        return game

    return [completed(game) for game in games]
