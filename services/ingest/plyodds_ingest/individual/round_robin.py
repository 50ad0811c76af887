"""The rounds of a match, or of the round robins that open an event."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import MAX_ROUNDS, POINTS, RoundSheet, Rules
from plyodds_common.tournament.plan import stage_length
from plyodds_common.tournament.stages import Stage
from plyodds_ingest.individual.ties import Games, Rounds, by_pair, in_order
from plyodds_ingest.pgn import rounds as numbering
from plyodds_ingest.pgn.findings import Findings, listed
from plyodds_ingest.pgn.game import PgnGame


def read_round_robins(
    parts: Sequence[Games], field: Collection[str], rules: Rules, rounds: Rounds, findings: Findings
) -> None:
    """Add their rounds. Games that belong to none of them are set aside."""
    size = len(field)
    if size < 2 or (rules.is_match and size > 2):
        times = Counter(name for game in parts[0] for name in game.names if name != "?")
        players = [f"{name} in {count} of the games" for name, count in times.most_common()]
        raise InputError(
            f"a field of {size} does not fit the format {rules.kind}"
            + f": {listed(players)}. If two names are one player's, see [aliases]" * bool(field)
        )
    if (total := rules.all_play_all_rounds(size) or 0) > MAX_ROUNDS:
        raise InputError(f"a {rules.kind} of {size} has {total} rounds; the limit is {MAX_ROUNDS}")
    stages = [stage for at, stage in enumerate(rules.plan) if rules.is_fixed(at)]
    lengths = [stage_length(stage, size) for stage in stages]
    for at, games in enumerate(_by_stage(parts, stages, lengths, rules, findings)):
        if games:
            while len(rounds.sheets) < sum(lengths[:at]):
                rounds.sheets.append(RoundSheet(stage=at - 1))
            regular = _regular(games, field, stages[at], lengths[at], rules.kind, findings)
            _add_rounds(regular, at, stages[at], rounds, findings)


def _by_stage(
    parts: Sequence[Games],
    stages: Sequence[Stage],
    lengths: Sequence[int],
    rules: Rules,
    findings: Findings,
) -> Iterator[Games]:
    """Each stage takes the next part, or as much of one as it has rounds for."""
    waiting, speeds = list(parts), [stage.tie[0].kind(rules.speed) for stage in stages]
    shown = {id(part): in_order(part)[0].speed for part in parts}
    if len(stages) > 1 and all(speed in speeds for speed in shown.values()):
        waiting.sort(key=lambda part: speeds.index(shown[id(part)] or "classical"))
    for at, length in enumerate(lengths):
        games, before = waiting.pop(0) if waiting else [], sum(lengths[:at])
        if at and all(_round(game) > before for game in games):
            games = [game.in_round(_round(game) - before) for game in games]
        if at < len(stages) - 1 and (rest := [game for game in games if _round(game) > length]):
            waiting.insert(0, [game.in_round(_round(game) + before) for game in rest])
            games = [game for game in games if _round(game) <= length]
        yield games
    findings.set_aside(*(game for part in waiting for game in part))


def _round(game: PgnGame) -> int:
    return game.round_and_table[0] or 0


def _regular(
    games: Games, field: Collection[str], stage: Stage, last: int, kind: str, findings: Findings
) -> list[PgnGame]:
    """The first game of each tie, in its round."""
    games = _with_deduced_opponents(games, field, stage.meetings, findings)
    for game in games:
        if "?" in game.names and len(game.names) == 2 and points_of_named(game):
            findings.add(f"A game against nobody scores nothing in a {kind}", game.brief)
    named = [game for game in games if "?" not in game.names]
    if stage.ends_when_decided:
        return numbering.in_match(named, last, findings)
    return numbering.in_round_robin(named, stage.meetings, last, findings)


def _add_rounds(regular: Games, at: int, stage: Stage, rounds: Rounds, findings: Findings) -> None:
    by_round = defaultdict(list)
    for game in regular:
        by_round[_round(game)].append(game)
    for number in range(1, max(by_round, default=0) + 1):
        firsts, matches = by_round[number], []
        tables = [game.round_and_table[1] or 0 for game in firsts]
        if 0 in tables or len(set(tables)) < len(tables):
            tables = list(range(1, len(firsts) + 1))
        for table, first in zip(tables, firsts, strict=True):
            spare = by_pair(findings.extras.values()).get(first.names, [])
            games = rounds.continued(first, spare, stage.tie)
            findings.take_up(games)
            matches.append(match := rounds.match(table, games, stage.tie))
            if not match.finished and games[-1].result != "*" and by_round.get(number + 1):
                findings.add(
                    "Ties have no result, as their later games are missing; see [overrides]",
                    f"{len(rounds.sheets) + 1}.{table} ({match.white} - {match.black})",
                )
        matches.sort(key=lambda match: match.table)
        rounds.sheets.append(RoundSheet(matches=tuple(matches), stage=at))


def points_of_named(game: PgnGame) -> float:
    """In a game against nobody."""
    return POINTS.get(game.result, (0, 0))[game.white.name == "?"]


def _with_deduced_opponents(
    games: Games, field: Collection[str], meetings: int, findings: Findings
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
        owed = met[game.names - {"?"} | absent] < meetings
        if len(absent) != 1 or not owed or (game.unplayed and points_of_named(game) < 1):
            return game
        game = game.with_tags({"White" if game.white.name == "?" else "Black": absent.pop()})
        findings.add("An unnamed opponent is taken for the one player left over", game.brief)
        return game

    return [completed(game) for game in games]
