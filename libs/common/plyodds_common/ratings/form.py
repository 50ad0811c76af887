"""What an event's results say of its players: their form, and how often they draw.

Each is a normal belief that takes one Newton step a game, as in Glicko. The arrays may hold many
events side by side, which is how the constants are fitted.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from plyodds_common.chess.time_control import GameKind
from plyodds_common.ratings.draws import DrawTendencies, recorded_tendency
from plyodds_common.ratings.model import (
    REFERENCE_RATING,
    Floats,
    PlayerModel,
    RatingsModel,
    age_terms,
    level_of,
    modern_rating,
)
from plyodds_common.tournament.model import Player

Ints = NDArray[np.integer[Any]]

KINDS: tuple[GameKind, ...] = get_args(GameKind)

_NODES, _NODE_WEIGHTS = np.array([[-(3**0.5)], [0], [3**0.5]]), np.array([1, 4, 1]) / 6


@dataclass(frozen=True)
class Entrants:
    """What is known of some players before their events. NaN is unknown."""

    ratings: Floats  # [player, kind], on today's scale
    ages: Floats
    draw_records: Floats
    events: Ints

    @classmethod
    def of(cls, records: DrawTendencies, players: Sequence[Player], year: int | None) -> Self:
        ratings = [[player.rating_for(kind) for kind in KINDS] for player in players]
        return cls(
            np.array([[modern_rating(r, year) if r else np.nan for r in own] for own in ratings]),
            np.array([year - p.birth_year if year and p.birth_year else np.nan for p in players]),
            np.array([recorded_tendency(records, p, year) for p in players], float),
            np.zeros(len(players), int),
        )

    def filled(self, values: Floats, otherwise: float) -> Floats:
        """With each NaN replaced by the mean in its event, or else by `otherwise`."""
        known = ~np.isnan(values)
        counts = np.bincount(self.events, known)
        totals = np.bincount(self.events, np.nan_to_num(values))
        means = np.where(counts, totals / np.maximum(counts, 1), otherwise)
        return np.where(known, values, means[self.events])


@dataclass(frozen=True)
class Games:
    """Finished games, as arrays."""

    white: Ints
    black: Ints
    kinds: Ints  # places in `KINDS`
    outcomes: Ints  # White's win, a draw or White's loss: 0, 1 or 2
    turns: Ints  # nobody has two games in one turn

    @classmethod
    def of(cls, games: Iterable[tuple[int, int, GameKind, int]]) -> Self:
        """From White, Black, kind and outcome, in playing order."""
        rows, free = [], dict[int, int]()
        for white, black, kind, outcome in games:
            turn = max(free.get(white, 0), free.get(black, 0))
            free[white] = free[black] = turn + 1
            rows.append((white, black, KINDS.index(kind), outcome, turn))
        return cls(*np.array(rows, int).reshape(-1, 5).T.copy())


class _Belief:
    """Independent normal beliefs about some shifts in log odds."""

    def __init__(self, sd: Floats) -> None:
        self.mean, self.variance = np.zeros(len(sd)), sd**2.0

    def learn(self, which: Ints, surprise: Floats, information: Floats) -> None:
        self.variance /= 1 + self.variance * np.bincount(which, information, len(self.mean))
        self.mean += self.variance * np.bincount(which, surprise, len(self.mean))


class Beliefs:
    """All that is believed of some entrants, which `learn` brings up to date."""

    def __init__(self, ratings: RatingsModel, model: PlayerModel, entrants: Entrants) -> None:
        self._ratings, self._model, self._entrants = ratings, model, entrants
        unrated = np.isnan(entrants.ratings[:, 0])
        rated = np.array([entrants.filled(own, REFERENCE_RATING) for own in entrants.ratings.T])
        level = level_of(rated[0])
        young, old = (entrants.filled(years, 0) for years in age_terms(entrants.ages))
        for_age = model.games.youth * np.exp(model.youth_by_level * level) * young
        for_age += model.games.ageing * old + model.games.age_offset * ~np.isnan(entrants.ages)
        self._strengths = rated + for_age + 400 * model.unrated_lead * unrated
        log_sd = model.form + model.form_by_level * level + model.form_if_unrated * unrated
        self.form = _Belief(np.exp(log_sd))
        self._player_draws = _Belief(np.full(len(level), model.draw_sd_player))
        self._player_draws.mean += model.draw_record * entrants.draw_records
        self._event_draws = _Belief(np.full(entrants.events.max() + 1, model.draw_sd_event))

    def logits(self, white: Ints, black: Ints, kind: GameKind) -> tuple[Floats, Floats]:
        """`edge` and `draw`, before form."""
        edge, draw = self._rated(white, black, kind)
        return edge, draw + self._draw_shift(white, black)

    def odds(self, white: Ints, black: Ints, kind: GameKind) -> Floats:
        """[game, win, draw or loss], allowing for all that form may be."""
        return self._odds(white, black, *self._rated(white, black, kind))

    def learn(self, games: Games) -> Floats:
        """Returns the odds [game, win, draw or loss] that each game had when it began."""
        rated, odds = np.zeros((2, len(games.kinds))), np.zeros((len(games.kinds), 3))
        for number, kind in enumerate(KINDS):
            own = games.kinds == number
            rated[:, own] = self._rated(games.white[own], games.black[own], kind)
        order = np.argsort(games.turns, kind="stable")
        for turn in np.split(order, np.cumsum(np.bincount(games.turns))[:-1]):
            white, black = games.white[turn], games.black[turn]
            odds[turn] = self._odds(white, black, *rated[:, turn])
            self._update(white, black, odds[turn], games.outcomes[turn])
        return odds

    def _rated(self, white: Ints, black: Ints, kind: GameKind) -> tuple[Floats, Floats]:
        strengths = self._strengths[KINDS.index(kind)]
        if kind not in self._ratings.fast:
            return self._model.games.logits(strengths[white], strengths[black])
        edge, draw = self._ratings.fast[kind].logits(strengths[white], strengths[black])
        return edge * np.exp(self._model.fast_sharpness), draw

    def _draw_shift(self, white: Ints, black: Ints) -> Floats:
        own = self._player_draws.mean
        shift: Floats = (
            own[white] + own[black] + self._event_draws.mean[self._entrants.events[white]]
        )
        return shift

    def _odds(self, white: Ints, black: Ints, edge: Floats, draw: Floats) -> Floats:
        form = self.form
        spread = np.sqrt(form.variance[white] + form.variance[black])
        win = np.exp(edge + form.mean[white] - form.mean[black] + spread * _NODES)
        drawn = np.exp(draw + self._draw_shift(white, black))
        share = 1 / (win + drawn + 1 / win)
        return np.stack([_NODE_WEIGHTS @ (share * each) for each in (win, drawn, 1 / win)], axis=1)

    def _update(self, white: Ints, black: Ints, odds: Floats, outcomes: Ints) -> None:
        win, draw, loss = odds.T
        both = np.concatenate([white, black])
        surprise, information = 1 - outcomes - (win - loss), win + loss - (win - loss) ** 2
        self.form.learn(both, np.concatenate([surprise, -surprise]), np.tile(information, 2))
        surprise, information = (outcomes == 1) - draw, draw * (1 - draw)
        self._player_draws.learn(both, np.tile(surprise, 2), np.tile(information, 2))
        self._event_draws.learn(self._entrants.events[white], surprise, information)
