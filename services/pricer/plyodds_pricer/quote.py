"""Pricing one ply: from a game's record to odds, with their anchor and their reasons."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import PROBE_NODES, Factor, NetView, Search, Tier
from plyodds_common.ratings.model import Floats, RatingsModel
from plyodds_pricer.explain import explain, explain_view
from plyodds_pricer.features.full import describe_view
from plyodds_pricer.features.light import GROUP_OF, GROUPS, NAMES, describe
from plyodds_pricer.game.history import probe_score
from plyodds_pricer.game.matchup import Matchup
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.engine_scales import on_scale_of
from plyodds_pricer.models.full import Models

RATINGS_VERSION = "ratings-1"

_EASE_IN_PLIES = 8
_SCORE = NAMES.index("lead_score")
# Row n shows the model the anchor's inputs and the n groups after them.
_REVEALED = (np.arange(1, len(GROUPS))[:, None] >= np.array(GROUP_OF)).astype(np.float32)
_NOTHING = Wdl(0, 0, 0)


@dataclass(frozen=True)
class PlyQuote:
    odds: Wdl
    anchor: Wdl
    tier: Tier
    model: str
    nodes: int = 0
    factors: tuple[Factor, ...] = ()
    flags: tuple[str, ...] = ()
    lc0: Wdl | None = None
    from_net: Wdl = _NOTHING  # what the full tier added to the light price
    error: float | None = None  # see Price.error


def eased_in(log_odds: Floats, ratings_odds: Any, ply: Any, features: Any) -> Floats:
    """Odds that start from the ratings model's, so that title odds do not jump at move one.

    A lopsided score ends the easing at once.
    """
    share = np.minimum(ply / _EASE_IN_PLIES + 2 * (ply > 0) * features[:, _SCORE] ** 2, 1)[:, None]
    weights = np.exp(share * log_odds + (1 - share) * np.log(ratings_odds))
    odds: Floats = weights / weights.sum(axis=1, keepdims=True)
    return odds


class Quoter:
    """Prices the plies of one game."""

    def __init__(self, models: Models, ratings: RatingsModel, timeline: GameTimeline) -> None:
        self._models, self._model, self._timeline = models, models.light, timeline
        self._matchup = Matchup.of(timeline.play, ratings, self._model.card.draw_tendencies)
        self._ratings_odds = ratings.before_play(timeline.play)

    def add_search(self, ply: int, search: Search, engine: str | None) -> None:
        """Put a probe or a deeper search on record, on the scale that the model knows."""
        position = self._timeline.positions[ply]
        search = on_scale_of(self._model.card.engine, engine, search, position.material)
        if search.nodes > PROBE_NODES:
            self._timeline.add_deep_score(ply, probe_score(search, position.white_to_move) or 0)
        else:
            self._timeline.add_probe(ply, search)

    def from_ratings(self, ply: int, view: NetView | None = None) -> PlyQuote:
        odds = self._timeline.positions[ply].certain or self._ratings_odds
        lc0 = view.anchor if view else None
        return PlyQuote(odds, odds, "ratings", RATINGS_VERSION, flags=self._flags(ply), lc0=lc0)

    def quote(
        self,
        ply: int,
        deep_nodes: int = 0,
        thinking: float = 0,
        reasons: bool = True,
        view: NetView | None = None,
    ) -> PlyQuote:
        """`deep_nodes` is what the record's deep scores are worth; more gives them more say."""
        timeline, card = self._timeline, self._model.card
        position = timeline.positions[ply]
        if position.certain:
            return PlyQuote(position.certain, position.certain, "light", card.version)
        deep_share = self._deep_share(deep_nodes) if ply in timeline.deep_scores else 0
        if ply not in timeline.probes:
            deep_share = float(ply in timeline.deep_scores)
        unmoved = ply == 0 and not timeline.play.start_fen
        if unmoved or not (deep_share or ply in timeline.probes):
            return self.from_ratings(ply, view)
        steps = np.zeros((len(GROUPS) if reasons else 2, 3))
        blended = np.zeros((1, len(NAMES)), np.float32)
        for deep, share in ((False, 1 - deep_share), (True, deep_share)):
            if share:
                history = timeline.history(ply, deep)
                row = np.array([describe(history, self._matchup, deep, thinking)], np.float32)
                prices, anchors = self._model.run(row * _REVEALED if reasons else row)
                steps += share * np.vstack([anchors[:1], prices])
                blended += share * row
        eased_plies = _EASE_IN_PLIES if timeline.play.start_fen else ply
        odds = eased_in(steps, self._ratings_odds, eased_plies, row)
        light = PlyQuote(
            odds=Wdl(*odds[-1].tolist()),
            anchor=Wdl(*odds[0].tolist()),
            tier="light",
            model=card.version,
            nodes=deep_nodes if deep_share else PROBE_NODES,
            factors=explain(np.diff(odds, axis=0), history, self._matchup, thinking)
            if reasons
            else (),
            flags=self._flags(ply),
            lc0=view.anchor if view else None,
        )
        return self._with_view(light, ply, blended, view) if view else light

    def _with_view(self, light: PlyQuote, ply: int, features: Any, view: NetView) -> PlyQuote:
        """A net that no model was fitted for is only shown."""
        full, probe = self._models.for_net(view.signature), self._timeline.probes.get(ply)
        if not (full and probe and view.raw):
            return light
        position = self._timeline.positions[ply]
        values = describe_view(view, probe, position.white_to_move)
        (odds,) = full.odds(np.array([light.odds]), ply, features, [[*values.values()]])
        added = odds - light.odds
        return replace(
            light,
            odds=Wdl(*odds.tolist()),
            tier="full",
            model=full.card.version,
            factors=explain_view(light.factors, added, view, probe, position.white_to_move),
            from_net=Wdl(*added.tolist()),
        )

    def _deep_share(self, nodes: int) -> float:
        if nodes <= PROBE_NODES:
            return 0
        return min(math.log(nodes / PROBE_NODES, self._model.card.deep_nodes / PROBE_NODES), 1)

    def _flags(self, ply: int) -> tuple[str, ...]:
        """What puts the game outside the range that the model was trained on."""
        play = self._timeline.play
        found = {
            "no_rating": not all(p.rating_for("classical") for p in (play.white, play.black)),
            "custom_start": play.start_fen is not None,
        }
        speed = self._timeline.history(ply).clocks.speed
        found[speed] = speed != "classical"
        return tuple(flag for flag, applies in found.items() if applies)
