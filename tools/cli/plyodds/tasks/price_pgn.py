"""Pricing a PGN file, game by game, on every core, without holding it in memory."""

import asyncio
import logging
import multiprocessing
import signal
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from plyodds_common.errors import InputError
from plyodds_common.messages import PROBE_NODES, NetView
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.settings import Settings
from plyodds_engine.lc0.download import require_onnx_net
from plyodds_engine.lc0.onnx_net import OnnxNet
from plyodds_engine.stockfish.pool import Pool
from plyodds_ingest.pgn.game import PgnGame, read_pgn
from plyodds_ingest.tables.squads import PlayerList
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.engine_scales import caveat
from plyodds_pricer.models.full import Models, load_models
from plyodds_pricer.models.pgn_eval_scales import on_probe_scale
from plyodds_pricer.quote import PlyQuote, Quoter

log = logging.getLogger(__name__)

_GAMES_PER_TASK = 50


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    stockfish: str | None  # None prices from ratings, or from %eval alone
    model: Path | None = None
    full: bool = False
    nodes: int = 0
    use_evals: bool = False
    birth_years: PlayerList | None = None
    reasons: bool = True


@dataclass(frozen=True)
class PricedGame:
    source: PgnGame
    sans: list[str | None]  # by ply, as are the quotes
    quotes: list[PlyQuote]
    fault: str | None
    engine: str | None


def price_games(
    path: Path, recipe: Recipe, workers: int, spawn: bool = True
) -> Iterator[PricedGame]:
    """In file order. A game that is not standard chess is skipped, with a warning.

    Without `spawn` only the engines run in parallel: new Pythons would rerun a caller's script.
    """
    games = read_pgn(path)
    size = 1 if recipe.stockfish and spawn else _GAMES_PER_TASK
    tasks = iter(lambda: list(islice(games, size)), [])
    first = list(islice(tasks, 2))
    own = _Worker(recipe, workers)  # a bad model fails here, before any process is started
    batches = (
        map(own.price, chain(first, tasks))
        if len(first) < 2 or not spawn
        else _in_parallel(chain(first, tasks), recipe, workers)
    )
    engines: set[str] = set()
    for priced in chain.from_iterable(batches):
        if priced.fault:
            ending = "its prices stop there" if priced.quotes else "it is not priced"
            log.warning("%s: %s; %s", priced.source.label, priced.fault, ending)
        if priced.engine and priced.engine not in engines:
            engines.add(priced.engine)
            if doubt := caveat(priced.engine, own.models.light.card.engine):
                log.warning(doubt)
        if priced.quotes:
            yield priced


def _in_parallel(
    tasks: Iterator[list[PgnGame]], recipe: Recipe, workers: int
) -> Iterator[list[PricedGame]]:
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (recipe,))
    pending: deque[Future[list[PricedGame]]] = deque()
    try:
        for games in tasks:
            pending.append(pool.submit(_price_in_worker, games))
            if len(pending) > 4 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        if pending:  # interrupted; an engine exits when its worker does
            for child in multiprocessing.active_children():
                child.kill()
        pool.shutdown(cancel_futures=True)


class _Worker:
    def __init__(self, recipe: Recipe, engines: int) -> None:
        self.models = load_models(recipe.settings, recipe.model)
        self._network = _network_for(self.models, recipe.settings) if recipe.full else None
        self._recipe = recipe
        self._pool = Pool(recipe.stockfish, engines, self.models.light.card.search)
        self._runner: asyncio.Runner | None = None

    def price(self, games: list[PgnGame]) -> list[PricedGame]:
        """With engines of its own for just these games."""
        return asyncio.run(self._price_with_engines(games))

    def price_keeping_engines(self, games: list[PgnGame]) -> list[PricedGame]:
        if self._runner is None:
            self._runner = asyncio.Runner()
            self._runner.run(self._pool.__aenter__())
        return [self._runner.run(self._price(game)) for game in games]

    async def _price_with_engines(self, games: list[PgnGame]) -> list[PricedGame]:
        async with self._pool:
            return [await self._price(game) for game in games]

    async def _price(self, game: PgnGame) -> PricedGame:
        recipe, parsed, card = self._recipe, game.parse(), self.models.light.card
        if "unsupported" in parsed.play.flags:
            return PricedGame(game, [], [], parsed.fault, None)
        play = recipe.birth_years.with_ages(parsed.play) if recipe.birth_years else parsed.play
        record = GameTimeline(play)
        plies = range(len(record.positions))
        worth = dict.fromkeys(plies, 0)
        for ply, score in enumerate(parsed.evals if recipe.use_evals else (), start=1):
            if score is not None:
                record.add_deep_score(ply, on_probe_scale(score, play.year, card.eval_scales))
                worth[ply] = card.deep_nodes
        undecided = [ply for ply in plies if self._pool.name and not record.positions[ply].certain]
        wanted = [(ply, PROBE_NODES) for ply in undecided]
        wanted += [
            (p, recipe.nodes) for p in undecided if recipe.nodes > max(PROBE_NODES, worth[p])
        ]
        searches = (self._pool.search(play.start_fen, play.moves[:ply], n) for ply, n in wanted)
        quoter = Quoter(self.models, shipped_ratings().model, record)
        for (ply, nodes), search in zip(wanted, await asyncio.gather(*searches), strict=True):
            if search:
                quoter.add_search(ply, search, self._pool.name)
                worth[ply] = nodes if nodes > PROBE_NODES else worth[ply]
        views: dict[int, NetView] = self._network.views_of(play, undecided) if self._network else {}
        if record.probes or record.deep_scores:
            quotes = [
                quoter.quote(ply, worth[ply], reasons=recipe.reasons, view=views.get(ply))
                for ply in plies
            ]
        else:
            quotes = [quoter.from_ratings(ply) for ply in plies]
        return PricedGame(game, record.sans, quotes, parsed.fault, self._pool.name)


def _network_for(models: Models, settings: Settings) -> OnnxNet:
    network = OnnxNet(require_onnx_net(settings), settings.device)
    if not models.for_net(network.signature):
        raise InputError(
            f"no model of the full tier was fitted for {network.name}: run `plyodds train-full`"
        )
    return network


_worker: _Worker


def _start(recipe: Recipe) -> None:
    global _worker
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides
    _worker = _Worker(recipe, engines=1)


def _price_in_worker(games: list[PgnGame]) -> list[PricedGame]:
    return _worker.price_keeping_engines(games)
