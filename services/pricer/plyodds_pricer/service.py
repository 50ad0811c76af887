"""The pricer service: joins games with analyses, and publishes a price for every ply."""

import logging
import time
from collections import Counter

from plyodds_common.bus.base import Bus
from plyodds_common.messages import AboutGame, Analysis, Game, Price, Status, topics
from plyodds_common.messages.ordering import LatestFeeds
from plyodds_common.ratings.model import RatingsModel
from plyodds_common.runtime.service import Service
from plyodds_common.store.base import Store
from plyodds_common.store.keys import Key, cache_key, snapshot_key
from plyodds_pricer import metrics
from plyodds_pricer.game_pricer import GamePricer
from plyodds_pricer.models.engine_scales import caveat
from plyodds_pricer.models.full import Models

log = logging.getLogger(__name__)

_GAME = "game"  # beside the analyses, which are filed by line and depth


class Pricer(Service):
    """Inputs are saved after their prices are out, so all that is restored has been priced."""

    def __init__(self, bus: Bus, store: Store, models: Models, ratings: RatingsModel) -> None:
        self._bus, self._store, self._models, self._ratings = bus, store, models, ratings
        self._game_pricers = LatestFeeds[GamePricer]()
        self._engines: set[str] = set()
        self._heard_at = time.time()
        metrics.FEED_AGE.set_function(lambda: time.time() - self._heard_at)
        store.after_loss.append(self._save_everything)
        subscription = bus.subscribe("pricer").on(topics.STATUS, self._on_status)
        subscription.on(topics.GAMES, self._on_game).on(topics.ANALYSES, self._on_analysis)

    async def _on_game(self, game: Game) -> None:
        if game_pricer := await self._game_pricer(game):
            try:
                await self._publish(game_pricer.on_game(game))
            except ValueError:
                del self._game_pricers[game.key]  # it is restored as it was before the illegal move
                raise
            if game_pricer.game is game:
                await self._save(game, game_pricer)

    async def _on_analysis(self, analysis: Analysis) -> None:
        self._introduce(analysis)
        if game_pricer := await self._game_pricer(analysis):
            await self._publish(game_pricer.on_analysis(analysis))
            if game_pricer.holds(analysis):
                await self._save(analysis, game_pricer)
            elif game_pricer.closed:
                del self._game_pricers[analysis.key]

    def _introduce(self, analysis: Analysis) -> None:
        engine, view = analysis.engine, analysis.net
        if engine is None or engine in self._engines:
            return
        self._engines.add(engine)
        if view and not self._models.for_net(view.signature):
            log.info("%s runs in shadow: it is shown beside prices, and does not move them", engine)
        elif not view and (doubt := caveat(engine, self._models.light.card.engine)):
            log.warning(doubt)

    async def _on_status(self, status: Status) -> None:
        if status.alive:
            self._heard_at = status.produced_at.timestamp()
        for game_pricer in list(self._game_pricers.values()):
            game = game_pricer.game
            if game and (game.event, game.feed) == (status.event, status.feed):
                await self._publish(game_pricer.on_heartbeat(status))
        tiers = Counter(game_pricer.tier for game_pricer in self._game_pricers.values())
        for tier in ("full", "light", "ratings"):
            metrics.BOARDS.labels(tier).set(tiers[tier])

    async def _game_pricer(self, message: AboutGame) -> GamePricer | None:
        """None for a message of a feed that has been replaced."""
        if self._game_pricers.is_new(message.key, message):
            restored = await self._restored(message)
            self._game_pricers.start(message.key, restored.feed, restored)
        return self._game_pricers.of(message.key, message)

    async def _restored(self, message: AboutGame) -> GamePricer:
        saved = await self._store.get_all(_inputs_key(message))
        game = Game.model_validate_json(saved.pop(_GAME)) if _GAME in saved else None
        game_pricer = GamePricer(
            self._models, self._ratings, max(message.feed, game.feed if game else 0)
        )
        for analysis in map(Analysis.model_validate_json, saved.values()):
            if analysis.feed == game_pricer.feed:
                game_pricer.on_analysis(analysis)
        if game and game.feed == game_pricer.feed:
            game_pricer.on_game(game)
            (body,) = await self._store.get_fields(snapshot_key(game.event, "prices"), [game.game])
            if body and (published := Price.model_validate_json(body)).feed == game.feed:
                game_pricer.resume(published)
        return game_pricer

    async def _save(self, message: Game | Analysis, game_pricer: GamePricer) -> None:
        await self._put(message)
        if game_pricer.closed:
            del self._game_pricers[message.key]

    async def _save_everything(self) -> None:
        for game_pricer in list(self._game_pricers.values()):
            for analysis in game_pricer.searches:
                await self._put(analysis)
            if game_pricer.game:
                await self._put(game_pricer.game)

    async def _put(self, message: Game | Analysis) -> None:
        field = _GAME if isinstance(message, Game) else message.line + ":deep" * message.deep
        await self._store.put_field(_inputs_key(message), field, message.model_dump_json().encode())

    async def _publish(self, prices: list[Price]) -> None:
        for price in prices:
            if price.current:
                latest = price.model_dump_json().encode()
                await self._store.put_field(snapshot_key(price.event, "prices"), price.game, latest)
            await self._bus.publish(topics.PRICES, price)
            metrics.PRICES.labels(price.tier).inc()


def _inputs_key(message: AboutGame) -> Key:
    return cache_key(message.event, f"joined:{message.game}")
