"""Finding the round of each game: from tags, titles or dates, or from when its players are free."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import MAX_ROUNDS
from plyodds_ingest.pgn.extra_games import without_copies, without_rematches
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.tags import named_round

_RENUMBERED = "The rounds are numbered anew"
_PLACED = "Games with no usable Round tag are put in the one round that fits"


@dataclass(frozen=True)
class _Numbering:
    """Games with the rounds that one kind of evidence gives them."""

    games: Sequence[PgnGame]
    evidence: str | None = None  # None for the games' own word


def in_round_robin(
    games: Sequence[PgnGame], meetings: int, last: int, findings: Findings
) -> list[PgnGame]:
    """The games that score, each in a round from 1 to `last` in which its players have no other."""
    errors = []
    for numbering in _numberings(games):
        own = Findings()
        if numbering.evidence:
            own.add(_RENUMBERED, numbering.evidence)
        single = without_copies(numbering.games, lambda game: (game.names, _slot(game)), own)
        regular = without_rematches(single, meetings, own)
        try:
            placed = _placed(_without_gaps(regular, single, last, own), last, own)
        except InputError as error:
            errors.append(error)
            continue
        findings.include(own)
        return placed
    raise errors[0]


def in_match(games: Sequence[PgnGame], last: int, findings: Findings) -> list[PgnGame]:
    """The games that score, one to a round."""
    one_tag = len({game.round_and_table for game in games}) == 1
    untagged = one_tag and len({(game.white.name, game.day) for game in games}) > 1

    def slot(game: PgnGame) -> object:
        return game.number if untagged else (_slot(game), game.round_and_table[1] or 1)

    single = without_copies(games, slot, findings)
    regular: Sequence[PgnGame] = without_rematches(single, None, findings)
    if len({_round(game) for game in regular} - {0}) < len(regular):
        regular = _in_sequence(regular, findings)
    regular = _without_gaps(regular, single, None, findings)
    beyond = {game.number for game in regular if _round(game) > last}
    findings.set_aside(*(game for game in games if game.number in beyond))
    return [game for game in regular if game.number not in beyond]


def in_swiss(games: Sequence[PgnGame], findings: Findings) -> list[PgnGame]:
    """A game with no round takes that of the others played on its day."""
    if not any(map(_round, games)) and (dated := _by_date(games)):
        findings.add(_RENUMBERED, "by date")
        return dated
    by_day = _rounds_by_day(games) if not all(map(_round, games)) else {}
    placed = []
    for game in games:
        if not _round(game) and len(rounds := by_day.get(game.day, ())) == 1:
            game = game.in_round(min(rounds))
            findings.add(_PLACED, f"{game.brief} in round {_round(game)}")
        if not 1 <= _round(game) <= MAX_ROUNDS:
            raise _no_round(game, MAX_ROUNDS)
        placed.append(game)
    return placed


def _round(game: PgnGame) -> int:
    return game.round_and_table[0] or 0


def _slot(game: PgnGame) -> int:
    """Games with no round cannot be told for copies, so each has a slot of its own."""
    return _round(game) or -game.number


def _no_round(game: PgnGame, last: int) -> InputError:
    return InputError(
        f"{game.label} has no usable Round tag, and nothing else shows which of "
        f"rounds 1 to {last} it is in"
    )


def _numberings(games: Sequence[PgnGame]) -> Iterator[_Numbering]:
    yield _Numbering(games)
    named = [named_round(game.tags) for game in games]
    if any(named):
        retitled = [g.in_round(n) if n else g for g, n in zip(games, named, strict=True)]
        yield _Numbering(retitled, "by the games' titles")
    if dated := _by_date(games):
        yield _Numbering(dated, "by date")
    if len(set(map(_round, games))) in (1, len(games)):  # the tags say nothing, or count games
        in_order = list(_by_order(games))
        first_round = {name for game in in_order if _round(game) == 1 for name in game.names}
        if len({name for game in games for name in game.names} - first_round) <= 1:
            yield _Numbering(in_order, "by the order of the games")


def _by_date(games: Sequence[PgnGame]) -> list[PgnGame]:
    """Empty unless every game is dated."""
    days = [game.day for game in games if game.day]
    if len(days) < len(games):
        return []
    numbers = {day: number for number, day in enumerate(sorted(set(days)), start=1)}
    return [game.in_round(numbers[day]) for game, day in zip(games, days, strict=True)]


def _by_order(games: Sequence[PgnGame]) -> Iterator[PgnGame]:
    """A round ends where one of its players comes up against someone else."""
    number, seated = 1, dict[str, frozenset[str]]()
    for game in games:
        if any(seated.get(name, game.names) != game.names for name in game.names):
            number, seated = number + 1, {}
        seated |= dict.fromkeys(game.names, game.names)
        yield game.in_round(number)


def _in_sequence(games: Sequence[PgnGame], findings: Findings) -> list[PgnGame]:
    """A match's games, by their tags if all have one, as in `2.1`; else by date, or as listed."""
    if all(game.day for game in games):
        games = sorted(games, key=lambda game: game.day or date.min)
    if all(map(_round, games)):
        games = sorted(games, key=lambda game: (_round(game), game.round_and_table[1] or 0))
    findings.add(_RENUMBERED, "one to a game, in the order of play")
    return [game.in_round(number) for number, game in enumerate(games, start=1)]


def _without_gaps(
    regular: Sequence[PgnGame], every: Sequence[PgnGame], last: int | None, findings: Findings
) -> Sequence[PgnGame]:
    """Broadcasts keep even numbers for Armageddons, and a festival may count on from another's."""
    rounds = sorted(set(map(_round, regular)) - {0})
    too_high = bool(last and rounds and rounds[-1] > last)
    evens_used = any(_round(game) % 2 == 0 < _round(game) for game in every)
    odd = len(rounds) > 1 and all(number % 2 for number in rounds)
    if odd and (len(rounds) > 2 or too_high or evens_used):
        numbers = {number: (number + 1) // 2 for number in rounds}
    elif too_high and len(rounds) == last:
        numbers = {number: place for place, number in enumerate(rounds, start=1)}
    else:
        return regular
    findings.add(
        _RENUMBERED, ", ".join(f"{old} is {new}" for old, new in numbers.items() if old != new)
    )
    return [game.in_round(numbers[_round(game)]) if _round(game) else game for game in regular]


def _rounds_by_day(games: Sequence[PgnGame]) -> dict[date | None, set[int]]:
    rounds: defaultdict[date | None, set[int]] = defaultdict(set)
    for game in games:
        if game.day and _round(game):
            rounds[game.day].add(_round(game))
    return rounds


def _placed(games: Sequence[PgnGame], last: int, findings: Findings) -> list[PgnGame]:
    """A postponed game is often tagged with the round during which it was played."""
    times = Counter((_round(game), name) for game in games for name in game.names)
    busy: defaultdict[int, set[str]] = defaultdict(set)
    placed, waiting = [], []

    def doubtfulness(game: PgnGame) -> tuple[bool, int]:
        return game.result == "*", min(times[_round(game), name] for name in game.names)

    for game in sorted(games, key=doubtfulness):
        if 1 <= _round(game) <= last and busy[_round(game)].isdisjoint(game.names):
            busy[_round(game)] |= game.names
            placed.append(game)
        else:
            waiting.append(game)
    by_day = _rounds_by_day(placed) if waiting else {}
    begun = [number for number in sorted(busy) if busy[number]]
    for game in waiting * 2:  # placing one game may settle another
        free = [number for number in range(1, last + 1) if busy[number].isdisjoint(game.names)]
        if game in waiting and (number := _only_round(game, free, begun, by_day)):
            waiting.remove(game)
            busy[number] |= game.names
            placed.append(game.in_round(number))
            findings.add(_PLACED, f"{game.brief} in round {number}")
    for game in waiting:
        if game.result != "*" or not _round(game):
            raise _twice(game, busy[_round(game)]) or _no_round(game, last)
        findings.add("Games with no result that fit no round are left out", game.brief)
    return sorted(placed, key=lambda game: game.number)


def _only_round(
    game: PgnGame, free: list[int], begun: Collection[int], by_day: dict[date | None, set[int]]
) -> int | None:
    if game.result == "*" and game.unplayed and _round(game):
        return None  # a pairing that was changed
    for likely in (by_day.get(game.day, ()), begun, free):
        if fitting := [number for number in free if number in likely]:
            return fitting[0] if len(fitting) == 1 else None
    return None


def _twice(game: PgnGame, busy: set[str]) -> InputError | None:
    for name in sorted(game.names & busy):
        return InputError(
            f"{name} is in round {_round(game)} twice; see {game.label}. Correct its Round tag, "
            "or if there are two of that name, give them FIDE ids"
        )
    return None
