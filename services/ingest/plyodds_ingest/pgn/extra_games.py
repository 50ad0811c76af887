"""The games of a PGN beyond one for each pairing: copies, Armageddons and play-offs."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from plyodds_common.chess.time_control import parse_time_control
from plyodds_ingest.pgn.findings import Findings
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.movetext import main_line

_TITLE_TAGS = (
    "event", "round", "stage", "section", "studyname", "chaptername", "broadcasturl", "timecontrol"
)  # fmt: skip
_EXTRA_TITLE = re.compile(
    r"(?i:armaged|tie.?break|play.?off|sudden.?death|stichkampf|stechen|desempate|d[eé]partage"
    r"|spareggi|тай.?брейк|армагеддон)|\bTB(?![A-Za-z])"
)
_SHARED_TITLE = re.compile(
    r"(?:&|--|\+|\band|\bincl\w*)\W*(?:armaged|tie|play)", re.I
)  # with others
_SAME_MOVES = 0.8  # of a game's, in a copy of it that has been corrected
_FASTER = 3  # times, for a game to be of another speed


def titled_extras(games: Sequence[PgnGame]) -> set[int]:
    """By number. A word in a tag marks a game out only if that tag lacks it in some other game."""
    extra: set[int] = set()
    for tag in _TITLE_TAGS:
        titles = {game.tags.get(tag, "") for game in games}
        marked = {title for title in titles if _EXTRA_TITLE.search(_SHARED_TITLE.sub("", title))}
        if marked and marked != titles:
            extra |= {game.number for game in games if game.tags.get(tag) in marked}
    return extra if len(extra) < len(games) else set()


def without_titled_extras(games: Sequence[PgnGame], findings: Findings) -> list[PgnGame]:
    extra = titled_extras(games)
    findings.set_aside(*(game for game in games if game.number in extra))
    return [game for game in games if game.number not in extra]


def without_copies(
    games: Sequence[PgnGame], slot: Callable[[PgnGame], Hashable], findings: Findings
) -> list[PgnGame]:
    """One game for each `slot`, such as two players and a round."""
    kept: dict[Hashable, PgnGame] = {}
    for game in games:
        key = slot(game)
        kept[key] = _one_that_counts(kept[key], game, findings) if key in kept else game
    return list(kept.values())


def without_rematches(
    games: Sequence[PgnGame], meetings: int | None, findings: Findings
) -> list[PgnGame]:
    """Less the Armageddons, and any games of two players beyond the `meetings` that they have."""
    by_pair: defaultdict[frozenset[str], list[PgnGame]] = defaultdict(list)
    for game in games:
        by_pair[game.names].append(game)
    kept: set[int] = set()
    for own in by_pair.values():
        first, *later = sorted(own, key=lambda game: game.round_and_table[0] or float("inf"))
        regular = [first]
        for game in later:
            if not _is_armageddon_of(regular[-1], game, in_match=meetings is None):
                regular.append(game)
        if meetings and len(regular) > meetings:
            regular = sorted(regular, key=lambda game: _is_faster(game, own))[:meetings]
        kept |= {game.number for game in regular}
    for game in games:
        if game.number not in kept:
            findings.set_aside(game)
    return [game for game in games if game.number in kept]


def _one_that_counts(first: PgnGame, later: PgnGame, findings: Findings) -> PgnGame:
    """Of two copies the later, unless it knows less. Of two different games, the classical."""
    if _is_faster(first, [later]) or _is_faster(later, [first]):
        counted, other = (later, first) if _is_faster(first, [later]) else (first, later)
        findings.set_aside(other)
        return counted
    copies = are_copies(first, later)
    if "*" in (first.result, later.result):
        other, counted = sorted((first, later), key=lambda game: (game.result != "*", game.length))
        if copies or other.unplayed:
            return counted
    elif not copies:
        findings.set_aside(later)
        return first
    elif first.result == later.result:
        return first if later.unplayed else later
    else:
        other, counted = first, later
    case = f"{counted.brief} counts as {counted.result}, and not game {other.number}"
    findings.add("A game is given twice, in two ways", case)
    return counted


def are_copies(one: PgnGame, other: PgnGame) -> bool:
    results = {one.result, other.result} - {"*"}
    if len(results) > 1 and any(one.tags.get(t) != other.tags.get(t) for t in ("event", "white")):
        return False
    plies = zip(main_line(one.movetext).sans, main_line(other.movetext).sans, strict=False)
    same = [a == b for a, b in plies]
    return sum(same) >= _SAME_MOVES * len(same)


def _is_armageddon_of(drawn: PgnGame, game: PgnGame, in_match: bool) -> bool:
    """After a draw, any two of three signs. In a match, every game is in the next round."""
    before, after = drawn.round_and_table[0], game.round_and_table[0]
    at_once = bool(before and after and after - before <= 1) and not in_match
    same_colours = drawn.white.name == game.white.name
    if drawn.result != "1/2-1/2" or not (at_once or same_colours):
        return False
    return (at_once and same_colours) or _is_faster(game, [drawn])


def _is_faster(game: PgnGame, others: Iterable[PgnGame]) -> bool:
    own = _starting_seconds(game)
    return bool(own) and any(_FASTER * own <= _starting_seconds(other) for other in others)


def _starting_seconds(game: PgnGame) -> float:
    """0 if unknown. Clocks come first: broadcasts leave a classical tag on an Armageddon."""
    if longest := max(filter(None, main_line(game.movetext).clocks()), default=0):
        return longest
    control = parse_time_control(game.tags.get("timecontrol"))
    return control.periods[0].seconds if control and control.periods else 0
