"""The rounds of an individual Swiss, and the starting numbers that its first round shows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import MAX_ROUNDS, RoundSheet, Tournament
from plyodds_common.tournament.stages import Stage
from plyodds_ingest.individual.round_robin import points_of_named
from plyodds_ingest.individual.ties import Games, Misfit, Rounds
from plyodds_ingest.pgn.extra_games import without_copies
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.rounds import in_swiss

_FIRST_ROUND_SHARE = 0.75  # of the field; with fewer, the file has only the top boards
_IN_RATING_ORDER = 0.8  # of neighbours, for an order to be one of ratings
_FEWEST_RATED = 0.5
_OWN_TABLES = 0.75  # of a round's games; the rest may be copies, or untagged


def read_swiss(
    games: Games, field: Collection[str], stage: Stage, rounds: Rounds, findings: Findings
) -> None:
    """Add its rounds. Games of any later ones are set aside."""
    by_round: defaultdict[int, list[PgnGame]] = defaultdict(list)
    for game in in_swiss([game for game in games if game.names != {"?"}], findings):
        if (number := game.round_and_table[0] or 0) > (stage.rounds or MAX_ROUNDS):
            findings.set_aside(game)
        else:
            by_round[number].append(game)
    opening = {name for game in by_round[1] for name in game.names}
    if len(opening) < _FIRST_ROUND_SHARE * len(field):
        raise Misfit(
            f"round 1 has only {len(opening)} of the {len(field)} players; a Swiss needs all of "
            "its results, which `trf` or `chess_results` can supply"
        )
    last = max(by_round)
    last_seen = {name: n for n in sorted(by_round) for game in by_round[n] for name in game.names}
    scores = dict.fromkeys(field, 0.0)
    for number in range(1, last + 1):
        own = _one_each(number, by_round[number], findings)
        played = _by_table([game for game in own if "?" not in game.names], scores)
        matches = tuple(rounds.match(table, [game], stage.tie) for table, game in played)
        sheet = _with_idle(RoundSheet(matches=matches), own, field)
        skipping = [name for name in sheet.unpaired if last_seen.get(name, 0) > number]
        sheet = _with_unlisted_bye(number, sheet, skipping, scores, rounds.sheets, findings)
        if matches and (absent := [name for name in skipping if name in sheet.unpaired]):
            findings.add(
                "Players who have no game in a round, but play on, score nothing in it",
                f"{len(absent)} in round {number}, such as {absent[0]}",
            )
        rounds.sheets.append(sheet)
        for name, points in sheet.points().items():
            scores[name] += points


def _one_each(number: int, games: Games, findings: Findings) -> list[PgnGame]:
    """Less copies, and pairings that were changed."""
    games = without_copies(games, lambda game: game.names, findings)
    times = Counter(name for game in games for name in game.names - {"?"})
    games = [game for game in games if not (game.awaited and any(times[n] > 1 for n in game.names))]
    seen: set[str] = set()
    for game in games:
        for name in sorted(game.names & seen):
            raise InputError(f"{name} is in round {number} twice; see {game.label}")
        seen |= game.names - {"?"}
    return games


def _by_table(games: Games, scores: Mapping[str, float]) -> list[tuple[int, PgnGame]]:
    """By their tags; or else as arbiters order them, by the leader's score and then by both."""
    if tables := tagged_tables(games):
        return sorted(zip(tables, games, strict=True), key=lambda pair: pair[0])
    rated = all(game.white.rating or game.black.rating for game in games)

    def standing(game: PgnGame) -> tuple[float, ...]:
        sides = [(scores[p.name], (p.rating or 0) * rated) for p in (game.white, game.black)]
        return -max(sides)[0], -sum(score for score, _ in sides), -max(sides)[1]

    return list(enumerate(sorted(games, key=standing), start=1))


def tagged_tables(games: Games) -> list[int]:
    """By their Board tags, or else their Round tags. Empty if neither tells them apart."""
    for tables in (
        [game.number_tag("board") or 0 for game in games],
        [game.round_and_table[1] or 0 for game in games],
    ):
        if all(tables) and len(set(tables)) == len(tables):
            return tables
        # Each tour of a broadcast counts its boards from 1.
        runs_on = all(table in (1, before + 1) for before, table in pairwise([0, *tables]))
        if runs_on and 2 * tables.count(1) < len(tables):
            return list(range(1, len(games) + 1))
    return []


def loose_tables(games: Games) -> list[int | None]:
    """Of one round's games that form no tournament. In team matches, tags count within a match."""
    sides = Counter(frozenset((game.white.team, game.black.team)) for game in games)
    in_matches = sum(n for teams, n in sides.items() if n > 1 and len(teams - {None}) == 2)
    if 2 * in_matches > len(games):
        return [None] * len(games)
    if tables := tagged_tables(games):
        return list(tables)
    own = [game.number_tag("board") or game.round_and_table[1] for game in games]
    return own if len(set(own)) > _OWN_TABLES * len(own) else [None] * len(own)


def _with_idle(sheet: RoundSheet, games: Games, field: Collection[str]) -> RoundSheet:
    """Of several whole points against nobody, the last is the pairer's bye."""
    given = {min(g.names - {"?"}): points_of_named(g) for g in games if "?" in g.names}
    whole = tuple(name for name, points in given.items() if points == 1)
    present = sheet.present
    idle = {
        "byes": whole[-1:],
        "full_point_byes": whole[:-1],
        "half_point_byes": tuple(name for name, points in given.items() if points == 0.5),
        "unpaired": tuple(name for name in field if name not in present and not given.get(name)),
    }
    return sheet.model_copy(update=idle)


def _with_unlisted_bye(
    number: int,
    sheet: RoundSheet,
    skipping: Sequence[str],
    scores: Mapping[str, float],
    earlier: Sequence[RoundSheet],
    findings: Findings,
) -> RoundSheet:
    """PGNs seldom list the pairer's bye, which goes to one of the lowest scores."""
    had_one = {name for each in earlier for name in each.byes}
    lowest = min((scores[name] for name in sheet.present - had_one), default=-1)
    eligible = [name for name in skipping if scores[name] <= lowest and name not in had_one]
    if sheet.byes or len(eligible) != 1:
        return sheet
    findings.add(
        "A last-placed player who alone misses a round is taken to have had the bye",
        f"{eligible[0]} in round {number}",
    )
    unpaired = tuple(name for name in sheet.unpaired if name not in eligible)
    return sheet.model_copy(update={"byes": tuple(eligible), "unpaired": unpaired})


def order_of_first_round(tournament: Tournament, games: Games) -> list[str] | None:
    """The players by starting number, if the tables of round 1 show that better than ratings do.

    The top half meets the bottom half in order, and has White at every other table.
    """
    sheet, speed = tournament.rounds[0], tournament.rules.speed
    ratings = {t.name: p.rating_for(speed) or 0 for t in tournament.teams for p in t.squad}
    pairs = [(m.white, m.black) if m.table % 2 else (m.black, m.white) for m in sheet.matches]
    upper, lower = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    if sum(ratings[name] for name in upper) < sum(ratings[name] for name in lower):
        upper, lower = lower, upper
    order = [*upper, *lower, *sheet.byes]
    known = [ratings[name] for name in order if ratings[name]]
    descending = sum(a >= b for a, b in pairwise(known)) >= _IN_RATING_ORDER * (len(known) - 1)
    tagged = tagged_tables([game for game in games if game.round_and_table[0] == 1])
    if not (descending if len(known) > _FEWEST_RATED * len(order) else tagged):
        return None
    for name in sorted(ratings.keys() - order, key=lambda name: (-ratings[name], name)):
        behind = (at for at, other in enumerate(order) if 0 < ratings[other] < ratings[name])
        order.insert(next(behind, len(order)), name)
    return order
