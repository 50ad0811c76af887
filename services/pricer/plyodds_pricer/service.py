"""The pricer service: joins games with analyses, and publishes a price for every ply."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Container
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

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
from plyodds_common.messages.ordering import LatestFeeds, price_order
from plyodds_common.ratings.model import RatingsModel
from plyodds_common.runtime.service import SILENT_SECONDS, Service
from plyodds_common.store.base import Store
from plyodds_common.store.keys import Key, cache_key, snapshot_key
from plyodds_pricer import metrics
from plyodds_pricer.game_pricer import GamePricer
from plyodds_pricer.models.engine_scales import caveat
from plyodds_pricer.models.full import Models

log = logging.getLogger(__name__)
About = TypeVar("About", bound=AboutGame)

# Fields beside the analyses, which are filed by line and depth.
_GAME, _LOOKAHEAD = "game", "lookahead"
# Running clocks are priced in turns with moves, which must not wait for them.
_SLICE_SECONDS = 0.005


class Pricer(Service):
    """The service that turns games and analyses into prices and candidate moves.

    Any number share the games. Inputs are saved after their prices are out, so all that another
    restores has been priced.
    """

    def __init__(self, bus: Bus, store: Store, models: Models, ratings: RatingsModel) -> None:
        self._bus, self._store, self._models, self._ratings = bus, store, models, ratings
        self._game_pricers = LatestFeeds[GamePricer]()
        self._engines: set[tuple[str, str | None]] = set()  # each with its kind of search
        self._heard_at, self._event_heard_at = time.time(), dict[str, float]()
        self._turns = WeakValueDictionary[str, asyncio.Lock]()
        metrics.FEED_AGE.set_function(lambda: time.time() - self._heard_at)
        store.after_loss.append(self._save_everything)
        bus.subscribe("pricer", start="now").on(topics.STATUS, self._on_status)
        self._games = bus.subscribe("pricer", side_by_side=True, on_rebalance=self._keep)
        self._games.on(topics.GAMES, partial(self._in_turn, self._on_game))
        self._games.on(topics.ANALYSES, partial(self._in_turn, self._on_analysis))
        self._games.on(topics.LOOKAHEAD, partial(self._in_turn, self._on_lookahead))

    async def run(self) -> None:
        """Let go of the games of any event that has gone silent. The store still has them."""
        while True:
            await asyncio.sleep(SILENT_SECONDS / 10)
            longest_ago = time.monotonic() - SILENT_SECONDS
            for event in [name for name, at in self._event_heard_at.items() if at < longest_ago]:
                del self._event_heard_at[event]
                metrics.EVENT_BOARDS.remove(event)
                self._store.disown(snapshot_key(event, "prices"))
                self._keep({key for key in self._game_pricers if not key.startswith(f"{event}/")})

    def _keep(self, keys: Container[str]) -> None:
        for key in [each for each in self._game_pricers if each not in keys]:
            if game := self._game_pricers[key].game:
                self._store.disown(snapshot_key(game.event, "candidates"), game.game)
            self._game_pricers.drop(key)

    async def _in_turn(self, handle: Callable[[About], Awaitable[None]], message: About) -> None:
        self._event_heard_at[message.event] = time.monotonic()
        async with self._turn_of(message.key):
            await handle(message)

    def _turn_of(self, key: str) -> asyncio.Lock:
        """Or a heartbeat's price of one move could go out after the next move's."""
        return self._turns.setdefault(key, asyncio.Lock())

    async def _on_game(self, game: Game) -> None:
        await self._look_up_endings(game)
        if game_pricer := await self._game_pricer(game):
            try:
                await self._publish(game_pricer.on_game(game))
            except ValueError:
                self._game_pricers.drop(game.key)  # to be restored as before the illegal move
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
                self._game_pricers.drop(analysis.key)

    async def _on_lookahead(self, lookahead: Lookahead) -> None:
        if game_pricer := await self._game_pricer(lookahead):
            game_pricer.on_lookahead(lookahead)
            await self._publish_candidates(game_pricer, lookahead)
            if game_pricer.closed:
                self._game_pricers.drop(lookahead.key)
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
        self._event_heard_at[status.event] = time.monotonic()
        running = [each.game for each in self._game_pricers.values() if each.game]
        keys = [g.key for g in running if (g.event, g.feed) == (status.event, status.feed)]
        pause_at = time.monotonic() + _SLICE_SECONDS
        for key in keys:
            async with self._turn_of(key):
                game_pricer = self._game_pricers.of(key, status)
                if game_pricer and key in self._games.share:
                    await self._publish(game_pricer.on_heartbeat(status))
                    await self._publish_candidates(game_pricer, status)
            if time.monotonic() > pause_at:
                await asyncio.sleep(_SLICE_SECONDS)
                pause_at = time.monotonic() + _SLICE_SECONDS
        metrics.EVENT_BOARDS.labels(status.event).set(len(keys))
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
            self._game_pricers.drop(message.key)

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
                key, latest = snapshot_key(price.event, "prices"), price.model_dump_json().encode()
                await self._store.put_field_in_order(key, price.game, latest, price_order(price))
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
    key, body = _inputs_key(message), message.model_dump_json().encode()
    if isinstance(message, Game):
        await store.put_field_in_order(key, _GAME, body, (message.feed, message.revision))
    elif isinstance(message, Analysis):
        await store.put_field(key, message.line + ":deep" * message.deep, body)
    else:
        await store.put_field(key, _LOOKAHEAD, body)


def _inputs_key(message: AboutGame) -> Key:
    return cache_key(message.event, f"joined:{message.game}")
