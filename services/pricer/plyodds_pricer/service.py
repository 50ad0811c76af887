"""The pricer service: joins games with analyses, and publishes a price for every ply."""

import logging

from plyodds_common import metrics, topics
from plyodds_common.bus import Bus
from plyodds_common.events import AboutGame, Analysis, Game, Price, Status
from plyodds_common.ratings_model import RatingsModel
from plyodds_common.service import Service
from plyodds_common.store import Store, store_key
from plyodds_pricer.desk import Desk
from plyodds_pricer.model import Model

log = logging.getLogger(__name__)

_GAME = "game"  # beside the analyses, which are filed by line


class Pricer(Service):
    """Inputs are saved after their prices are out, so all that is restored has been priced."""

    def __init__(self, bus: Bus, store: Store, model: Model, ratings: RatingsModel) -> None:
        self._bus, self._store, self._model, self._ratings = bus, store, model, ratings
        self._desks: dict[str, Desk] = {}
        self._engines = {None, model.card.engine}
        subscription = bus.subscribe("pricer").on(topics.STATUS, self._on_status)
        subscription.on(topics.GAMES, self._on_game).on(topics.ANALYSES, self._on_analysis)

    async def _on_game(self, game: Game) -> None:
        if desk := await self._desk(game):
            try:
                await self._publish(desk.on_game(game))
            except ValueError:
                del self._desks[game.key]  # it is restored as it was before the illegal move
                raise
            if desk.game is game:
                await self._save(game, _GAME, desk)

    async def _on_analysis(self, analysis: Analysis) -> None:
        if analysis.engine not in self._engines:
            self._engines.add(analysis.engine)
            log.warning(self._model.mismatch(analysis.engine))
        if desk := await self._desk(analysis):
            await self._publish(desk.on_analysis(analysis))
            if not analysis.deep:
                await self._save(analysis, analysis.line, desk)

    async def _on_status(self, status: Status) -> None:
        for desk in list(self._desks.values()):
            if desk.game and (desk.game.event, desk.feed) == (status.event, status.feed):
                await self._publish(desk.on_heartbeat(status))

    async def _desk(self, message: AboutGame) -> Desk | None:
        """None for a message of a feed that has been replaced."""
        desk = self._desks.get(message.key) or await self._restored(message)
        if desk.feed < message.feed:
            desk = Desk(self._model, self._ratings, message.feed)
        self._desks[message.key] = desk
        return desk if desk.feed == message.feed else None

    async def _restored(self, message: AboutGame) -> Desk:
        saved = await self._store.get_all(_inputs_key(message))
        game = Game.model_validate_json(saved.pop(_GAME)) if _GAME in saved else None
        desk = Desk(self._model, self._ratings, max(message.feed, game.feed if game else 0))
        for analysis in map(Analysis.model_validate_json, saved.values()):
            if analysis.feed == desk.feed:
                desk.on_analysis(analysis)
        if game and game.feed == desk.feed:
            desk.on_game(game)
        return desk

    async def _save(self, message: AboutGame, field: str, desk: Desk) -> None:
        await self._store.put_field(_inputs_key(message), field, message.model_dump_json().encode())
        if desk.closed:
            del self._desks[message.key]

    async def _publish(self, prices: list[Price]) -> None:
        for price in prices:
            if price.current:
                latest = price.model_dump_json().encode()
                await self._store.put_field(store_key(price.event, "prices"), price.game, latest)
            await self._bus.publish(topics.PRICES, price)
            metrics.PRICES.labels(price.tier).inc()


def _inputs_key(message: AboutGame) -> str:
    return store_key(message.event, f"analyses:joined:{message.game}")
