"""The exact odds of a tie between two individuals, from the odds of its games.

A tie's score is a place in `TieRules.points`. For one plain game it is the first player's halves,
and in a knock-out 0 or 1 as the first player goes out or through.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

import numpy as np

from plyodds_common.chess.time_control import GameKind
from plyodds_common.errors import InputError
from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.stages import Series, Stage, TieGame, TieState
from plyodds_simulator.model.match_odds import Ints

Points = tuple[float, float]
# Given a kind of game and whether the first player has White: their loss, draw and win.
GameOdds = Callable[[GameKind, bool], Sequence[Any]]

_MOST_SCORES = 255  # a run keeps each in a byte
_OUT, _THROUGH = (0.0, 1.0), (1.0, 0.0)


class KnownGame(NamedTuple):
    """A game of a tie whose colours are known, with the first player's loss, draw and win."""

    first_has_white: bool
    odds: Sequence[Any]
    halves: int = 2  # that the two share; fewer after a double forfeit


class TieSteps(NamedTuple):
    """A tie as a table to follow from its first row, each row a game or a drawing of lots.

    A row has the game's place in `kinds`, or -1 for lots; whether the first player has White; and
    where their loss, draw and win lead. That is another row, or else `~score`.
    """

    kinds: tuple[GameKind, ...]
    rows: Ints


class _Game(NamedTuple):
    before: TieState
    first_has_white: bool
    kind: GameKind


class _Position(NamedTuple):
    state: TieState
    first_had_white: bool


class TieRules:
    """How one stage's ties are played, and the ways in which they can end."""

    def __init__(self, stage: Stage, usual: GameKind) -> None:
        self._tie, self._usual = stage.tie, usual
        self.knock_out = stage.kind == "knock-out"
        if not self.knock_out and any(series.until_decided for series in stage.tie):
            raise InputError(f"a {stage.kind} has no games until_decided; a knock-out can")
        self._following = cache(self._follow)
        ends = sorted(self.endings(lambda *_: (1, 1, 1)), key=lambda end: (end[0] - end[1], end))
        if len(ends) > _MOST_SCORES:
            raise InputError(f"a tie can end in {len(ends)} ways; the limit is {_MOST_SCORES}")
        self._ends = ends
        self.points: Floats = np.array(ends, float)  # [score, first or second player]
        self.win = float(self.points.max())
        # [score]: the same ending, as the second player's score.
        self.mirror = np.array([self.nearest(end[::-1]) for end in ends])

    def kinds(self, games: int) -> list[GameKind]:
        """Those of a tie's first so many games. The last series stands for any beyond it."""
        in_order = chain((series for series, _ in self._games()), repeat(self._tie[-1]))
        return [series.kind(self._usual) for series in islice(in_order, games)]

    def nearest(self, points: Points) -> int:
        """The score that stands for a result, which an arbiter may have made irregular."""
        return int(np.argmin(np.abs(self.points - points) @ (1000, 1)))

    def odds(self, games: GameOdds) -> list[Any]:
        """Of each score, before the first game."""
        endings = self.endings(games)
        return [endings[end] for end in self._ends]

    def endings(self, games: GameOdds, known: Sequence[KnownGame] = ()) -> dict[Points, Any]:
        """The odds of each pair of final points. `known` are the tie's first games."""
        # The first player has White first, except where lots will be drawn for it.
        open_: dict[_Position, Any] = {_Position(TieState(), False): 1.0}
        ended: dict[Points, Any] = defaultdict(float)
        for number, (series, played) in enumerate(self._games()):
            if not open_:
                break
            if series.until_decided and not played and number >= len(known):
                self._until_decided(open_, ended, series, games, first=not number)
                break
            game = known[number] if number < len(known) else None
            open_ = self._play(open_, ended, series, games, game, first=not number)
        return ended

    @cached_property
    def steps(self) -> TieSteps:
        """The same rules, for runs to follow."""
        kinds = tuple(dict.fromkeys(series.kind(self._usual) for series in self._tie))
        rows, queue = [], [self._next_games(_Position(TieState(), False), first=True)]
        numbers = {queue[0]: 0}

        def step(*ways: _Game | Points) -> int:
            if len(ways) == 1 and not isinstance(ways[0], _Game):
                return ~self._ends.index(ways[0])
            if ways not in numbers:
                numbers[ways] = len(queue)
                queue.append(ways)
            return numbers[ways]

        for game, *by_lot in queue:
            if by_lot or not isinstance(game, _Game):
                rows.append([-1, 0, step(game), step(game), step(*by_lot)])
                continue
            rows.append([kinds.index(game.kind), game.first_has_white])
            for following in self._following(game.before, game.first_has_white, 2):
                then = (self._next_games(k) if isinstance(k, _Position) else [k] for k in following)
                rows[-1].append(step(*chain(*then)))
        return TieSteps(kinds, np.array(rows, np.int64))

    def _next_games(self, position: _Position, first: bool = False) -> tuple[_Game | Points, ...]:
        assert position.state.series is not None
        series = self._tie[position.state.series]
        kind, colours = series.kind(self._usual), self._colours(position, series, first)
        return tuple(_Game(position.state, has_white, kind) for has_white in colours)

    def _colours(self, position: _Position, series: Series, first: bool) -> list[bool]:
        """Whether the first player has White next: both ways, if lots decide."""
        opens = not position.state.played
        if opens and (series.colours == "lots" or (first and self.knock_out)):
            return [True, False]
        return [position.first_had_white == (opens and series.colours == "same" and not first)]

    def _games(self) -> Iterator[tuple[Series, int]]:
        """Every game that a tie may come to: its series, and how many of that went before."""
        for series in self._tie:
            for _ in repeat(None) if series.until_decided else range(1):
                yield from ((series, played) for played in range(series.games))

    def _until_decided(
        self,
        open_: dict[_Position, Any],
        ended: dict[Points, Any],
        series: Series,
        games: GameOdds,
        first: bool,
    ) -> None:
        """The colours repeat after two passes, so those show how all the later ones end."""
        level, decided = sum(open_.values()), defaultdict[Points, Any](float)
        for number in range(2 * series.games):
            open_ = self._play(open_, decided, series, games, None, first and not number)
        share = level / np.maximum(sum(decided.values()), 1e-300)
        for end, odds in decided.items():
            ended[end] = ended[end] + share * odds

    def _play(
        self,
        before: dict[_Position, Any],
        ended: dict[Points, Any],
        series: Series,
        games: GameOdds,
        known: KnownGame | None,
        first: bool,
    ) -> dict[_Position, Any]:
        """One more game. Ties that it ends are added to `ended`, and the rest returned."""
        after: dict[_Position, Any] = {}
        for position, so_far in before.items():
            colours = [known.first_has_white] if known else self._colours(position, series, first)
            for has_white in colours:
                odds = known.odds if known else games(series.kind(self._usual), has_white)
                results = self._following(position.state, has_white, known.halves if known else 2)
                for chance, following in zip(odds, results, strict=True):
                    reached = so_far * chance / (len(colours) * len(following))
                    for key in following:
                        into: Any = after if isinstance(key, _Position) else ended
                        into[key] = into.get(key, 0) + reached
        return after

    def _follow(
        self, state: TieState, has_white: bool, halves: int
    ) -> list[list[_Position | Points]]:
        """Where the first player's loss, draw and win lead: to one place, or by lot to two."""
        results: list[list[_Position | Points]] = []
        for own in range(3):
            now = state.after(self._tie, TieGame(own / 2, max(halves - own, 0) / 2, has_white))
            lead = round(now.points[0] - now.points[1], 9)
            if now.series is None:
                results.append([*self.result(now.points)])
                continue
            if self.knock_out:  # where only the lead matters
                now = TieState((max(lead, 0), max(-lead, 0)), now.series, now.played)
            results.append([_Position(now, has_white)])
        return results

    def result(self, points: Points) -> dict[Points, float]:
        """What final points come to. A knock-out's tie that ends level goes by lot."""
        first, second = round(points[0], 9), round(points[1], 9)
        if not self.knock_out:
            return {(first, second): 1}
        if first == second:
            return {_OUT: 0.5, _THROUGH: 0.5}
        return {_THROUGH if first > second else _OUT: 1}


tie_rules = lru_cache(maxsize=64)(TieRules)
