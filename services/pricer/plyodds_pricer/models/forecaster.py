"""Running a light model over one game, in the way that its format asks."""

import math
from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from plyodds_common.chess.time_control import GameKind
from plyodds_common.messages import PROBE_NODES, Search
from plyodds_common.ratings.model import Floats, RatingsModel
from plyodds_pricer.features import format_1
from plyodds_pricer.features.ply import GROUPS, describe_board, describe_ply
from plyodds_pricer.features.search import in_centipawns
from plyodds_pricer.game.history import GameHistory
from plyodds_pricer.game.matchup import Matchup
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.light import (
    ANCHOR,
    ENGINE,
    ERROR,
    INPUT,
    MEMORY,
    NEXT_MEMORY,
    PRICE,
    SCORE,
    SHOWN,
    Model,
)

ALL_SHOWN = np.ones((1, len(GROUPS)), np.float32)

_FULL_MATERIAL = 78  # in pawns, of which about one goes with each ply
_DECISIVE_CENTIPAWNS = (500, 750)  # in training games, %eval always bore out the larger
# Both are powers of the nodes searched, which `benchmarks.search_depth` checks.
_PROBE_WEIGHT_POWER, _ERROR_POWER = -0.5, -0.2


_board_row = lru_cache(maxsize=2048)(describe_board)  # a position is often priced several times


class PlyForecast(NamedTuple):
    """What a light model says of one ply. Odds are given as logarithms."""

    engine: Floats  # from the score alone
    anchor: Floats
    prices: Floats  # a row for each row of `shown`
    score: float  # White's, in centipawns, on which the prices rest
    error: float | None


class Forecaster(ABC):
    """A light model at work on one game."""

    def __init__(self, model: Model, ratings: RatingsModel, timeline: GameTimeline) -> None:
        self._model, self._ratings, self._timeline = model, ratings, timeline
        self._matchups: dict[tuple[GameKind, bool], Matchup] = {}

    def matchup(self, ply: int, even: bool = False) -> Matchup:
        """For the kind of game that the clocks have shown by then. Format 1 knows only one."""
        card = self._model.card
        kind = self._timeline.history(ply).clocks.kind if card.format > 1 else "classical"
        if (kind, even) not in self._matchups:
            self._matchups[kind, even] = (
                self.matchup(ply).evened(self._ratings.game_model(kind))
                if even
                else Matchup.of(self._timeline.play, self._ratings, card.draw_tendencies, kind)
            )
        return self._matchups[kind, even]

    @abstractmethod
    def forecast(
        self, ply: int, nodes: int, thinking: float, shown: Any, even: bool = False
    ) -> PlyForecast:
        """Each row of `shown` has a 1 for each of GROUPS that the model may see.

        With `even` the players are taken as equal. Ask for that only after the ply's own forecast.
        """

    def deep_share(self, ply: int, nodes: int) -> float:
        """The weight of a ply's deep score, which is worth `nodes`, beside its probe."""
        if ply not in self._timeline.deep_scores or ply not in self._timeline.probes:
            return float(ply in self._timeline.deep_scores)
        full_weight = self._weight(self._model.card.deep_nodes / PROBE_NODES)
        return min(self._weight(max(nodes / PROBE_NODES, 1)) / full_weight, 1)

    @abstractmethod
    def _weight(self, probes: float) -> float:
        """Of a search that is so many times the size of a probe."""


class RowForecaster(Forecaster):
    """For format 1, which prices the probe and a deep score apart, and blends the two."""

    _GROUP_OF = np.array([0, *(GROUPS.index(group) + 1 for group in [*format_1.GROUPS][1:])])

    def forecast(
        self, ply: int, nodes: int, thinking: float, shown: Any, even: bool = False
    ) -> PlyForecast:
        seen = np.insert(shown, 0, 1, axis=1)[:, self._GROUP_OF[[*format_1.GROUP_OF]]]
        deep_share, log_odds = self.deep_share(ply, nodes), np.zeros((len(shown) + 2, 3))
        for deep, share in ((False, 1 - deep_share), (True, deep_share)):
            if share:
                history = self._timeline.history(ply, deep)
                described = format_1.describe(history, self.matchup(ply, even), deep, thinking)
                row = np.array(described, np.float32)
                inputs = {INPUT: (row * seen)[:, self._model.columns]}
                engine, anchor, prices = self._model.session.run([ENGINE, ANCHOR, PRICE], inputs)
                log_odds += share * _logarithm(np.vstack([engine[0], anchor[0], prices]))
        return PlyForecast(log_odds[0], log_odds[1], log_odds[2:], history.score or 0, None)

    def _weight(self, probes: float) -> float:
        return math.log(probes)


class SequenceForecaster(Forecaster):
    """For format 2, which reads a game ply by ply, and hands each a memory of those before.

    There are two memories: one of the probes alone, and one that takes in deep scores too.
    """

    def __init__(self, model: Model, ratings: RatingsModel, timeline: GameTimeline) -> None:
        super().__init__(model, ratings, timeline)
        (shape,) = (each.shape for each in model.session.get_inputs() if each.name == MEMORY)
        self._blank = np.zeros(shape, np.float32)
        self._memories: dict[bool, list[tuple[GameHistory, Any]]] = {False: [], True: []}

    def forecast(
        self, ply: int, nodes: int, thinking: float, shown: Any, even: bool = False
    ) -> PlyForecast:
        share = self.deep_share(ply, nodes)
        deep = share > 0
        if deep:
            self._share_the_start(min(self._timeline.deep_scores))
        for earlier in range(self._plies_remembered(deep, ply), ply):
            self._step(earlier, deep, float(deep), 0, ALL_SHOWN)
        engine, anchor, prices, score, error = self._step(ply, deep, share, thinking, shown, even)
        depth = max(nodes / PROBE_NODES, 1) ** _ERROR_POWER if deep else 1
        return PlyForecast(
            *(_logarithm(engine[0]), _logarithm(anchor[0]), _logarithm(prices)),
            score=in_centipawns(score.item()),
            error=error.item() * depth,
        )

    def _weight(self, probes: float) -> float:
        return 1 - math.pow(probes, _PROBE_WEIGHT_POWER)

    def _share_the_start(self, plies: int) -> None:
        """Until a game's first deep score, the two memories are alike."""
        light, deep = self._memories[False], self._memories[True]
        for ply in range(self._plies_remembered(True, plies), self._plies_remembered(False, plies)):
            deep[ply:] = [(self._timeline.history(ply, True), light[ply][1])]

    def _plies_remembered(self, deep: bool, at_most: int) -> int:
        """The timeline makes a ply's history anew whenever anything up to that ply changes."""
        memories = self._memories[deep]
        count = min(len(memories), at_most)
        while count and memories[count - 1][0] is not self._timeline.history(count - 1, deep):
            count -= 1
        return count

    def _step(
        self, ply: int, deep: bool, share: float, thinking: float, shown: Any, even: bool = False
    ) -> list[Any]:
        timeline, memories = self._timeline, self._memories[deep]
        history = timeline.history(ply, deep)
        position = history.position
        # A position that is typed in often says move 1, whatever is left on the board.
        least_ply = _FULL_MATERIAL - position.material if timeline.play.start_fen else 0
        # A decisive probe is too rare for the filter to have learnt, and stands as a deep score.
        decisive = 0 if share and ply in timeline.deep_scores else _decisiveness(history.probe)
        deep_score = timeline.deep_scores.get(ply) if deep else None
        described = describe_ply(
            *(max(position.ply, least_ply), position.placement),
            *(self.matchup(ply, even), history.clocks),
            probes=(timeline.probes.get(ply - 1), history.probe),
            move=timeline.play.moves[ply - 1] if ply else None,
            deep_score=history.score if decisive else deep_score,
            deep_share=decisive or share,
            thinking=thinking,
        )
        row = np.concatenate([described, _board_row(position.placement)], dtype=np.float32)
        inputs = {
            INPUT: row[None, self._model.columns],
            MEMORY: memories[ply - 1][1] if ply else self._blank,
            SHOWN: shown,
        }
        outputs = [ENGINE, ANCHOR, PRICE, SCORE, ERROR, NEXT_MEMORY]
        *said, error, memory = self._model.session.run(outputs, inputs)
        if ply == len(memories) or memories[ply][0] is not history:
            memories[ply:] = [(history, memory)]
        return [*said, error * (1 - 0.8 * decisive)]


def forecaster_for(model: Model, ratings: RatingsModel, timeline: GameTimeline) -> Forecaster:
    kind = RowForecaster if model.card.format == 1 else SequenceForecaster
    return kind(model, ratings, timeline)


def _decisiveness(probe: Search | None) -> float:
    """From 0 to 1, by the smaller of the leads that the probe's two searches give one side."""
    if probe is None:
        return 0
    scores = probe.scores[0], probe.scores[0] if probe.recheck is None else probe.recheck
    lead, (low, high) = max(min(scores), -max(scores)), _DECISIVE_CENTIPAWNS
    return min(max((lead - low) / (high - low), 0), 1)


def _logarithm(odds: Any) -> Floats:
    log_odds: Floats = np.log(np.maximum(odds, 1e-9), dtype=float)
    return log_odds
