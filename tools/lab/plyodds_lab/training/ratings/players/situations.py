"""Finding the past games in which one player had to win, or needed only a draw."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal

from plyodds_common.chess.names import fold
from plyodds_common.tournament.stakes import Need, need_in_a_last_round, needs_in_a_duel
from plyodds_lab.training.ratings.players.history import PastEvent, PastGame

Setting = Literal["match", "last round"]
Situation = tuple[int, Setting, Need | None, Need | None]  # the game's place; White's and Black's

_ENDINGS = ((1, 0), (0.5, 0.5), (0, 1))
_SWISS_ROUNDS = (7, 9, 11)


def situations(event: PastEvent) -> Iterator[Situation]:
    """An event's rules are not on record, so they are inferred from who played whom."""
    if 2 * sum(game.kind == "classical" for game in event.games) > len(event.games):
        yield from _in_matches(event)
        yield from _in_last_round(event)


def _names(game: PastGame) -> tuple[str, str]:
    return fold(game.white.name), fold(game.black.name)


def _in_matches(event: PastEvent) -> Iterator[Situation]:
    """The last of an even number of classical games in a row between two, with one a point up."""
    runs: list[list[int]] = []
    latest: dict[str, list[int]] = {}
    for place, game in enumerate(event.games):
        white, black = _names(game)
        if game.kind == "classical":
            if white not in latest or latest[white] is not latest.get(black):
                latest[white] = latest[black] = []
                runs.append(latest[white])
            latest[white].append(place)
    for *earlier, last in (run for run in runs if len(run) % 2 == 0):
        games, white = [event.games[place] for place in earlier], _names(event.games[last])[0]
        lead = sum((1 - game.outcome) * (1 if _names(game)[0] == white else -1) for game in games)
        if abs(lead) == 1 and _names(games[-1])[1] == white:
            yield last, "match", *needs_in_a_duel(lead, 0)


def _in_last_round(event: PastEvent) -> Iterator[Situation]:
    """Of a round robin or a Swiss of individuals that we have nearly whole."""
    last, points = event.games[-1].round[0], defaultdict[str, float](float)
    for game in event.games:
        for name, gained in zip(_names(game), _ENDINGS[game.outcome], strict=True):
            points[name] += gained * (game.round[0] < last)
    size = len(points)
    cycle, met = size - 1 + size % 2, len({frozenset(_names(game)) for game in event.games})
    all_play_all = last in (cycle, 2 * cycle) and met >= 0.9 * size * (size - 1) / 2
    teams = any(len(game.white.team or "") > 3 for game in event.games)  # not a federation's code
    swiss = last in _SWISS_ROUNDS and size > 3 * last and not teams
    final = {place: _names(g) for place, g in enumerate(event.games) if g.round[0] == last}
    once_each = max(Counter(name for pair in final.values() for name in pair).values()) == 1
    whole = len(event.games) >= 0.8 * last * (size // 2)
    if size < 4 or not (whole and once_each and (all_play_all or swiss)):
        return
    for place, pair in final.items():
        others = {other: _ENDINGS for other in final.values() if other != pair}
        white, black = (
            need_in_a_last_round(points, others, own, [[each] for each in _ENDINGS])
            for own in (pair, pair[::-1])
        )
        if white or black:
            yield place, "last round", white, black
