"""The pricer service: joins games with analyses, and publishes a price for every ply."""

import asyncio
import logging
import time
from collections import Counter

from plyodds_common.bus.base import Bus
from plyodds_common.messages import (
    AboutGame,
    Analysis,
    Game,
    Lookahead,
    Message,
    Price,
    Status,
    topics,
)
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

# Fields beside the analyses, which are filed by line and depth.
_GAME, _LOOKAHEAD = "game", "lookahead"


class Pricer(Service):
    """The service that turns games and analyses into prices and candidate moves.

    Inputs are saved after their prices are out, so all that is restored has been priced.
    """

    def __init__(self, bus: Bus, store: Store, models: Models, ratings: RatingsModel) -> None:
        self._bus, self._store, self._models, self._ratings = bus, store, models, ratings
        self._game_pricers = LatestFeeds[GamePricer]()
        self._engines: set[tuple[str, str | None]] = set()  # each with its kind of search
        self._heard_at = time.time()
        metrics.FEED_AGE.set_function(lambda: time.time() - self._heard_at)
        store.after_loss.append(self._save_everything)
        subscription = bus.subscribe("pricer").on(topics.STATUS, self._on_status)
        subscription.on(topics.GAMES, self._on_game).on(topics.ANALYSES, self._on_analysis)
        subscription.on(topics.LOOKAHEAD, self._on_lookahead)

    async def _on_game(self, game: Game) -> None:
        await self._look_up_endings(game)
        if game_pricer := await self._game_pricer(game):
            try:
                await self._publish(game_pricer.on_game(game))
            except ValueError:
                del self._game_pricers[game.key]  # it is restored as it was before the illegal move
                raise
            await self._publish_candidates(game_pricer, game)
            if game_pricer.game is game:
                await self._save(game, game_pricer)

    async def _on_analysis(self, analysis: Analysis) -> None:
        self._warn_once(analysis)
        if game_pricer := await self._game_pricer(analysis):
            await self._publish(game_pricer.on_analysis(analysis))
            await self._publish_candidates(game_pricer, analysis)
            if game_pricer.holds(analysis):
                await self._save(analysis, game_pricer)
            elif game_pricer.closed:
                del self._game_pricers[analysis.key]

    async def _on_lookahead(self, lookahead: Lookahead) -> None:
        if game_pricer := await self._game_pricer(lookahead):
            game_pricer.on_lookahead(lookahead)
            await self._publish_candidates(game_pricer, lookahead)
            if game_pricer.closed:
                del self._game_pricers[lookahead.key]
            elif game_pricer.lookahead is lookahead:
                await save_input(self._store, lookahead)

    def _warn_once(self, analysis: Analysis) -> None:
        """Say once what stands between an engine's work and the prices."""
        engine, view, card = analysis.engine, analysis.net, self._models.light.card
        kind = analysis.search.kind if analysis.search else None
        if engine is None or not (view or kind) or (engine, kind) in self._engines:
            return
        self._engines.add((engine, kind))
        if view and not self._models.for_net(view.signature):
            log.info("%s runs in shadow: it is shown beside prices, and does not move them", engine)
        elif kind and kind != card.search:
            log.error(
                "An engine makes %s searches and the model needs %s ones, so its games are priced "
                "from ratings alone. Give every service the same version and PLYODDS_MODEL",
                *(kind, card.search),
            )
        elif kind and (doubt := caveat(engine, card.engine)):
            log.warning(doubt)

    async def _look_up_endings(self, game: Game) -> None:
        if self._models.tablebase.concerns(game):
            await asyncio.to_thread(self._models.tablebase.look_up, game)

    async def _on_status(self, status: Status) -> None:
        if status.alive:
            self._heard_at = status.produced_at.timestamp()
        for game_pricer in list(self._game_pricers.values()):
            game = game_pricer.game
            if game and (game.event, game.feed) == (status.event, status.feed):
                await self._publish(game_pricer.on_heartbeat(status))
                await self._publish_candidates(game_pricer, status)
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
        lookahead = (
            Lookahead.model_validate_json(saved.pop(_LOOKAHEAD)) if _LOOKAHEAD in saved else None
        )
        for analysis in map(Analysis.model_validate_json, saved.values()):
            if analysis.feed == game_pricer.feed:
                game_pricer.on_analysis(analysis)
        if game and game.feed == game_pricer.feed:
            await self._look_up_endings(game)
            game_pricer.on_game(game)
            (body,) = await self._store.get_fields(snapshot_key(game.event, "prices"), [game.game])
            if body and (published := Price.model_validate_json(body)).feed == game.feed:
                game_pricer.resume(published)
        if lookahead and lookahead.feed == game_pricer.feed:
            game_pricer.on_lookahead(lookahead)
            game_pricer.candidates_due(lookahead.stamp())  # they are out, and ours to withdraw
        return game_pricer

    async def _save(self, message: Game | Analysis, game_pricer: GamePricer) -> None:
        await save_input(self._store, message)
        if game_pricer.closed:
            del self._game_pricers[message.key]

    async def _save_everything(self) -> None:
        for game_pricer in list(self._game_pricers.values()):
            for analysis in game_pricer.searches:
                await save_input(self._store, analysis)
            if game_pricer.game:
                await save_input(self._store, game_pricer.game)
            if game_pricer.lookahead:
                await save_input(self._store, game_pricer.lookahead)

    async def _publish(self, prices: list[Price]) -> None:
        for price in prices:
            if price.current:
                latest = price.model_dump_json().encode()
                await self._store.put_field(snapshot_key(price.event, "prices"), price.game, latest)
            await self._bus.publish(topics.PRICES, price)
            metrics.PRICES.labels(price.tier).inc()

    async def _publish_candidates(self, game_pricer: GamePricer, cause: Message) -> None:
        if candidates := game_pricer.candidates_due(cause.stamp()):
            key, game = snapshot_key(candidates.event, "candidates"), candidates.game
            if candidates.moves:
                await self._store.put_field(key, game, candidates.model_dump_json().encode())
            else:
                await self._store.delete_field(key, game)
            await self._bus.publish(topics.CANDIDATES, candidates)


async def save_input(store: Store, message: Game | Analysis | Lookahead) -> None:
    """Keep a message whose prices are out, for a pricer that takes its game over."""
    if isinstance(message, Analysis):
        field = message.line + ":deep" * message.deep
    else:
        field = _GAME if isinstance(message, Game) else _LOOKAHEAD
    await store.put_field(_inputs_key(message), field, message.model_dump_json().encode())


def _inputs_key(message: AboutGame) -> Key:
    return cache_key(message.event, f"joined:{message.game}")
