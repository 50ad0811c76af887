"""Pricing one ply: from a game's timeline to odds, with their anchor, error and reasons."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages import PROBE_NODES, Factor, NetView, Search, Tier
from plyodds_common.ratings.model import Floats, RatingsModel
from plyodds_pricer.endings.pricing import EndingPrice, price_ending
from plyodds_pricer.endings.rates import Circumstances
from plyodds_pricer.explain import Situation, explain, rating_gap_matters
from plyodds_pricer.features import format_1
from plyodds_pricer.features.full import describe_view
from plyodds_pricer.features.ply import GROUPS
from plyodds_pricer.game.history import advantage, probe_score
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.engine_scales import on_scale_of
from plyodds_pricer.models.forecaster import ALL_SHOWN, PlyForecast, forecaster_for
from plyodds_pricer.models.full import Models

RATINGS_VERSION = "ratings-1"
# What `Quoter.alternatives` gives odds from.
ALTERNATIVES = ("ratings", "engine", "anchor", *(f"model without {g}" for g in GROUPS), "model")

_EASE_IN_PLIES = 8
_SHOWN_IN_TURN = np.tri(len(GROUPS), dtype=np.float32)
_HIDDEN_IN_TURN = 1 - np.eye(len(GROUPS) + 1, len(GROUPS), dtype=np.float32)
_NOTHING = Wdl(0, 0, 0)


@dataclass(frozen=True)
class PlyQuote:
    """The odds after one ply, and all that a `Price` says of them."""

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


class Quoter:
    """The pricer of one game's plies."""

    def __init__(self, models: Models, ratings: RatingsModel, timeline: GameTimeline) -> None:
        self._models, self._card, self._timeline = models, models.light.card, timeline
        self._forecaster = forecaster_for(models.light, ratings, timeline)

    def add_search(self, ply: int, search: Search, engine: str | None) -> None:
        """Put a probe or a deeper search in the timeline, on the scale that the model knows."""
        position = self._timeline.positions[ply]
        search = on_scale_of(self._card.engine, engine, search, position.material)
        if search.nodes > PROBE_NODES:
            self._timeline.add_deep_score(ply, probe_score(search, position.white_to_move) or 0)
        else:
            self._timeline.add_probe(ply, search)

    def from_ratings(self, ply: int, view: NetView | None = None) -> PlyQuote:
        odds = self._timeline.positions[ply].certain or self._forecaster.matchup(ply).odds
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
        """`deep_nodes` is what the ply's deep score is worth; more gives it more weight."""
        timeline, version = self._timeline, self._card.version
        if certain := timeline.positions[ply].certain:
            error = 0.0 if self._card.format > 1 else None
            return PlyQuote(certain, certain, "light", version, error=error)
        if not self._scored(ply):
            return self.from_ratings(ply, view)
        shown = _SHOWN_IN_TURN if reasons else ALL_SHOWN
        forecast = self._forecaster.forecast(ply, deep_nodes, thinking, shown)
        odds, error = self._finished(ply, forecast)
        deep = self._forecaster.deep_share(ply, deep_nodes) > 0
        quote = light = PlyQuote(
            odds=Wdl(*odds[-1].tolist()),
            anchor=Wdl(*odds[0].tolist()),
            tier="light",
            model=version,
            nodes=deep_nodes if deep else PROBE_NODES,
            flags=self._flags(ply),
            lc0=view.anchor if view else None,
            error=error,
        )
        if ending := self._ending(ply, deep, thinking, light.odds):
            quote = replace(light, odds=ending.odds, error=ending.error(error))
        elif view:
            quote = self._with_view(light, ply, thinking, view)
        if not reasons:
            return quote
        changes = dict(zip(GROUPS, np.diff(odds, axis=0).tolist(), strict=True))
        changes["ending" if ending else "network"] = quote.odds.minus(light.odds)
        situation = Situation(
            timeline.play,
            timeline.history(ply, deep),
            self._forecaster.matchup(ply),
            timeline.play.moves[ply - 1] if ply else None,
            forecast.score,
            thinking,
            quote.odds,
            ending.reason if ending else None,
            view,
        )
        told = rating_gap_matters(situation) and not ending
        from_ratings = light.odds.minus(self._if_even(ply, deep_nodes, thinking)) if told else None
        return replace(quote, factors=explain(changes, situation, from_ratings))

    def alternatives(
        self, ply: int, deep_nodes: int, thinking: float
    ) -> tuple[Floats, float | None]:
        """The odds from each of ALTERNATIVES, the light price last, and that price's error."""
        from_ratings = self._forecaster.matchup(ply).odds
        if not self._scored(ply):
            return np.tile(from_ratings, (len(ALTERNATIVES), 1)), None
        forecast = self._forecaster.forecast(ply, deep_nodes, thinking, _HIDDEN_IN_TURN)
        odds, error = self._finished(ply, forecast)
        deep = self._forecaster.deep_share(ply, deep_nodes) > 0
        for row in odds[1:]:
            if ending := self._ending(ply, deep, thinking, Wdl(*row.tolist())):
                row[:] = ending.odds
        error = ending.error(error) if ending else error
        return np.vstack([from_ratings, _normalised(forecast.engine[None]), odds]), error

    def full_context(self, ply: int, deep_nodes: int, thinking: float) -> Any:
        """What the full tier is told of the game, as one row."""
        share, matchup = self._forecaster.deep_share(ply, deep_nodes), self._forecaster.matchup(ply)
        return sum(
            weight
            * np.array(
                [format_1.describe(self._timeline.history(ply, deep), matchup, deep, thinking)],
                np.float32,
            )
            for deep, weight in ((False, 1 - share), (True, share))
            if weight
        )

    def _scored(self, ply: int) -> bool:
        """Whether the engine has a word on the ply. It has none on the usual start."""
        timeline = self._timeline
        searched = ply in timeline.probes or ply in timeline.deep_scores
        return searched and bool(ply or timeline.play.start_fen)

    def _if_even(self, ply: int, deep_nodes: int, thinking: float) -> Wdl:
        """The light price, had the two players the same rating."""
        forecast = self._forecaster.forecast(ply, deep_nodes, thinking, ALL_SHOWN, even=True)
        return Wdl(*self._finished(ply, forecast, even=True)[0][-1].tolist())

    def _finished(
        self, ply: int, forecast: PlyForecast, even: bool = False
    ) -> tuple[Floats, float | None]:
        """The anchor and then each of the forecast's prices, as odds; and the last one's error.

        They start from the ratings model's, so that title odds do not jump at move one. A lopsided
        score ends that at once.
        """
        eased = 1 if self._timeline.play.start_fen else ply / _EASE_IN_PLIES
        share = min(eased + 2 * advantage(forecast.score) ** 2, 1)
        log_odds = np.vstack([forecast.anchor, forecast.prices])
        if share < 1:
            at_the_start = np.log(self._forecaster.matchup(ply, even).odds)
            log_odds = share * log_odds + (1 - share) * at_the_start
        return _normalised(log_odds), forecast.error and share * forecast.error

    def _ending(self, ply: int, deep: bool, thinking: float, odds: Wdl) -> EndingPrice | None:
        position = self._timeline.positions[ply]
        if not (self._card.endings and position.ending):
            return None
        history, matchup = self._timeline.history(ply, deep), self._forecaster.matchup(ply)
        thought = (0, thinking) if position.white_to_move else (thinking, 0)
        given = Circumstances.of(
            matchup.white, matchup.black, history.clocks, position.quiet_plies, thought
        )
        verdicts = self._models.tablebase.verdicts
        return price_ending(odds, history.score or 0, position.ending, given, verdicts)

    def _with_view(self, light: PlyQuote, ply: int, thinking: float, view: NetView) -> PlyQuote:
        """A net that no model was fitted for is only shown."""
        full, probe = self._models.for_net(view.signature), self._timeline.probes.get(ply)
        if not (full and probe and view.raw):
            return light
        position, context = (
            self._timeline.positions[ply],
            self.full_context(ply, light.nodes, thinking),
        )
        values = describe_view(view, probe, position.white_to_move)
        (odds,) = full.odds(np.array([light.odds]), ply, context, [[*values.values()]])
        added = Wdl(*(odds - light.odds).tolist())
        return replace(
            light,
            odds=Wdl(*odds.tolist()),
            tier="full",
            model=full.card.version,
            from_net=added,
        )

    def _flags(self, ply: int) -> tuple[str, ...]:
        """What puts the game outside the range that the model was fitted on."""
        play, clocks = self._timeline.play, self._timeline.history(ply).clocks
        found = {
            "no_rating": not all(p.rating_for("classical") for p in (play.white, play.black)),
            "custom_start": play.start_fen is not None,
            clocks.speed: clocks.speed != "classical" and clocks.kind not in self._card.kinds,
        }
        return tuple(flag for flag, applies in found.items() if applies)


def _normalised(log_odds: Floats) -> Floats:
    weights = np.exp(log_odds)
    odds: Floats = weights / weights.sum(axis=1, keepdims=True)
    return odds
