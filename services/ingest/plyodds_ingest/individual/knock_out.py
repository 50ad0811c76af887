"""The rounds of a knock-out, from its games."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from plyodds_common.tournament.model import POINTS, Match, RoundSheet, forfeited_by
from plyodds_common.tournament.stages import Stage
from plyodds_ingest.individual.bracket import Branch, Pair, bracket
from plyodds_ingest.individual.ties import Games, Rounds, by_pair
from plyodds_ingest.pgn.extra_games import are_copies
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame

_COPY_PLIES = 20  # two games of a tie may well share a shorter opening

_Round = dict[Pair, list[PgnGame]]


def read_knock_out(
    games: Games, order: Sequence[str], at: int, stage: Stage, rounds: Rounds, findings: Findings
) -> dict[str, int]:
    """Add its rounds, and return each player's place in the bracket. `order` is by strength."""
    played = _in_rounds(by_pair(game for game in games if "?" not in game.names).values())
    for_third = _without_third_place(played)
    root = bracket(order, played)
    findings.take_up(games)
    if not stage.third_place:
        findings.set_aside(*for_third)
    holders: dict[Branch, str] = {}

    def holder(branch: Branch) -> str | None:
        return holders.get(branch) if branch.halves else min(branch.seeds)

    for number, (ties, level) in enumerate(zip(played, root.levels(), strict=False), start=1):
        later = {name for each in played[number:] for pair in each for name in pair}
        pair_of = {name: pair for pair in ties for name in pair}
        matches, byes = list[Match](), list[str]()
        for branch in level:
            names, table = (
                [name for half in branch.halves if (name := holder(half))],
                len(matches) + 1,
            )
            if pair := next((pair_of[name] for name in branch.seeds if name in pair_of), None):
                matches.append(_match(table, ties[pair], later, stage, rounds, findings))
            elif len(names) == 2:
                matches.append(_without_games(table, names, later, findings))
            else:
                if len(branch.halves) == 1:
                    holders[branch] = names[0]
                    byes += names
                continue
            if winner := _winner(matches[-1]):
                holders[branch] = winner
        if for_third and stage.third_place and number == len(played):
            matches.append(_match(2, for_third, (), stage, rounds, findings))
        rounds.sheets.append(RoundSheet(matches=tuple(matches), byes=tuple(byes), stage=at))
    return dict(root.slots())


def _in_rounds(ties: Iterable[list[PgnGame]]) -> list[_Round]:
    """Round tags may count rounds or games, so a round ends where a player comes up again."""
    rounds: list[_Round] = []
    busy: set[str] = set()
    for _, group in groupby(ties, key=lambda games: (games[0].part, games[0].round_and_table[0])):
        together = list(group)
        names = [name for games in together for name in games[0].names]
        for batch in [together] if len(set(names)) == len(names) else [[t] for t in together]:
            players = {name for games in batch for name in games[0].names}
            if not rounds or players & busy:
                rounds.append({})
                busy = set()
            rounds[-1] |= {games[0].names: _without_copies(games) for games in batch}
            busy |= players
    return rounds


def _without_copies(games: Games) -> list[PgnGame]:
    def copied(game: PgnGame, other: PgnGame) -> bool:
        same_place = all(game.tags.get(tag) == other.tags.get(tag) for tag in ("round", "white"))
        return (
            same_place and min(game.length, other.length) >= _COPY_PLIES and are_copies(game, other)
        )

    return [g for at, g in enumerate(games) if not any(copied(g, o) for o in games[at + 1 :])]


def _without_third_place(rounds: list[_Round]) -> list[PgnGame]:
    """Take the beaten semi-finalists' games out of the last round, and return them."""
    if len(rounds) < 2 or len(rounds[-2]) != 2:
        return []
    semi_finalists = {name for pair in rounds[-2] for name in pair}
    beaten = set()
    for games in rounds[-2].values():
        points = _game_points(games)
        beaten |= {name for name in points if points[name] < max(points.values())}
    last = [pair for pair in rounds[-1] if pair <= semi_finalists]
    found = [pair for pair in last if pair == beaten or (len(last) == 2 and pair & beaten)]
    found = found or last[1:]
    return rounds[-1].pop(found[0]) if found else []


def _game_points(games: Games) -> dict[str, float]:
    points = dict.fromkeys((games[0].white.name, games[0].black.name), 0.0)
    for game in games:
        white, black = POINTS.get(game.result, (0, 0))
        points[game.white.name] += white
        points[game.black.name] += black
    return points


def _match(
    table: int,
    games: Games,
    later: Collection[str],
    stage: Stage,
    rounds: Rounds,
    findings: Findings,
) -> Match:
    """Whoever is among the players of `later` rounds has won, whatever the stage's rules say."""
    begun = [games[0], *(game for game in games[1:] if not game.awaited)]
    due = rounds.continued(games[0], games[1:], stage.tie)
    games = due if len(due) > len(begun) else begun
    match = rounds.match(table, games, stage.tie)
    through = next((name for name in (match.white, match.black) if name in later), None)
    overran = len(due) < len(games) and all(game.result != "*" for game in games)
    if not overran and through in (None, _winner(match)):
        return match
    points = _game_points(games)
    if through and points[through] <= min(points.values()):
        points[through] = max(points.values()) + 0.5
        kind = "Ties lack the games that decided them, so whoever went on is put half a point ahead"
    else:
        kind = "Ties were not played as the stage's `tie` says, so their games are just added up"
    findings.add(kind, f"{match.white} - {match.black}")
    white, black = points.values() if len(set(points.values())) > 1 else (None, None)
    return match.model_copy(update={"white_gp": white, "black_gp": black})


def _without_games(
    table: int, names: Sequence[str], later: Collection[str], findings: Findings
) -> Match:
    match = Match(table=table, white=names[0], black=names[1])
    absent = [name for name in names if name not in later]
    if len(absent) == 2:
        return match
    findings.add("Ties with no games are taken for walkovers", f"{absent[0]} is out")
    return forfeited_by(match, absent)


def _winner(match: Match) -> str | None:
    if match.white_gp is None or match.black_gp is None or match.white_gp == match.black_gp:
        return None
    return match.white if match.white_gp > match.black_gp else match.black
