"""Pricing a PGN file, game by game, on every core, without holding it in memory."""

import asyncio
import logging
from collections import deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from plyodds.tasks.typed_clocks import ClockPair, read_clock, with_last_clocks
from plyodds_common.errors import PlyoddsError
from plyodds_common.messages import PROBE_NODES, NetView
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.runtime.processes import WorkerPool
from plyodds_common.settings import Settings
from plyodds_engine.lc0.download import require_onnx_net
from plyodds_engine.lc0.onnx_net import OnnxNet
from plyodds_engine.stockfish.pool import Pool
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.reader import read_pgn
from plyodds_ingest.tables.squads import PlayerList
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.engine_scales import caveat
from plyodds_pricer.models.full import Models, load_models
from plyodds_pricer.models.pgn_eval_scales import on_probe_scale
from plyodds_pricer.quote import PlyQuote, Quoter

log = logging.getLogger(__name__)

_GAMES_PER_TASK = 50


@dataclass(frozen=True)
class PricingOptions:
    """How a file's games are to be priced."""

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
    """A game of a PGN file, and the odds after each of its plies."""

    source: PgnGame
    sans: list[str | None]  # by ply, as are the quotes
    quotes: list[PlyQuote]
    fault: str | None
    engine: str | None
    warning: str | None = None


def price_games(
    path: Path, pricing: PricingOptions, workers: int, spawn: bool = True
) -> Iterator[PricedGame]:
    """In file order. A game that is not standard chess is skipped, with a warning.

    Without `spawn` only the engines run in parallel: new Pythons would rerun a caller's script.
    """
    games = read_pgn(path)
    size = 1 if pricing.stockfish and spawn else _GAMES_PER_TASK
    tasks = iter(lambda: list(islice(games, size)), [])
    first = list(islice(tasks, 2))
    own = _Worker(pricing, workers)  # a bad model fails here, before any process is started
    batches = (
        map(own.price, chain(first, tasks))
        if len(first) < 2 or not spawn
        else _in_parallel(chain(first, tasks), pricing, workers)
    )
    engines: set[str] = set()
    for priced in chain.from_iterable(batches):
        if priced.fault:
            ending = "its prices stop there" if priced.quotes else "it is not priced"
            log.warning("%s: %s; %s", priced.source.label, priced.fault, ending)
        if priced.warning:
            log.warning("%s: %s", priced.source.label, priced.warning)
        if priced.engine and priced.engine not in engines:
            engines.add(priced.engine)
            if doubt := caveat(priced.engine, own.models.light.card.engine):
                log.warning(doubt)
        if priced.quotes:
            yield priced


def _in_parallel(
    tasks: Iterator[list[PgnGame]], pricing: PricingOptions, workers: int
) -> Iterator[list[PricedGame]]:
    pending: deque[Future[list[PricedGame]]] = deque()
    try:
        with WorkerPool(workers, partial(_start, pricing)) as pool:
            for games in tasks:
                pending.append(pool.submit(_price_in_worker, games))
                if len(pending) > 4 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    except BrokenExecutor as error:
        raise PlyoddsError(
            "a worker was killed; if memory ran out, lower PLYODDS_ENGINES"
        ) from error


class _Worker:
    def __init__(self, pricing: PricingOptions, engines: int) -> None:
        self.models = load_models(pricing.settings, pricing.model)
        self._network = _network_for(self.models, pricing.settings) if pricing.full else None
        self._pricing = pricing
        self._pool = Pool(pricing.stockfish, engines, self.models.light.card.search)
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
        pricing, parsed, card = self._pricing, game.parse(), self.models.light.card
        if "unsupported" in parsed.play.flags:
            return PricedGame(game, [], [], parsed.fault, None)
        play = pricing.birth_years.with_ages(parsed.play) if pricing.birth_years else parsed.play
        timeline = GameTimeline(play)
        plies = range(len(timeline.positions))
        deep_nodes = dict.fromkeys(plies, 0)
        for ply, score in enumerate(parsed.evals if pricing.use_evals else (), start=1):
            if score is not None:
                timeline.add_deep_score(ply, on_probe_scale(score, play.year, card.eval_scales))
                deep_nodes[ply] = card.deep_nodes
        undecided = [
            ply for ply in plies if self._pool.name and not timeline.positions[ply].certain
        ]
        wanted = [(ply, PROBE_NODES) for ply in undecided]
        wanted += [
            (p, pricing.nodes) for p in undecided if pricing.nodes > max(PROBE_NODES, deep_nodes[p])
        ]
        searches = (self._pool.search(play.start_fen, play.moves[:ply], n) for ply, n in wanted)
        self.models.tablebase.look_up(play)
        quoter = Quoter(self.models, shipped_ratings().model, timeline)
        for (ply, nodes), search in zip(wanted, await asyncio.gather(*searches), strict=True):
            if search:
                quoter.add_search(ply, search, self._pool.name)
                deep_nodes[ply] = nodes if nodes > PROBE_NODES else deep_nodes[ply]
        views: dict[int, NetView] = self._network.views_of(play, undecided) if self._network else {}

        def quote(ply: int) -> PlyQuote:
            if not (timeline.probes or timeline.deep_scores):
                return quoter.from_ratings(ply)
            return quoter.quote(ply, deep_nodes[ply], reasons=pricing.reasons, view=views.get(ply))

        quotes = list(map(quote, plies))
        tagged, warning = _tagged_clocks(game)
        # The tags are about the last position, so no earlier price may know of them.
        if any(tagged) and not parsed.fault:
            timeline.follow(with_last_clocks(play, tagged))
            quotes[-1] = quote(plies[-1])
        return PricedGame(game, timeline.sans, quotes, parsed.fault, self._pool.name, warning)


def _tagged_clocks(game: PgnGame) -> tuple[ClockPair, str | None]:
    """`WhiteClock` and `BlackClock`, and why they are not used if one cannot be read."""
    clocks = []
    for tag in ("WhiteClock", "BlackClock"):
        text = game.tags.get(tag.lower(), "")
        try:
            clocks.append(read_clock(text) if text.strip("0:-?") else None)
        except ValueError as error:
            return (None, None), f"{tag} is {text!r}, which {error}; the clock tags are not used"
    return (clocks[0], clocks[1]), None


def _network_for(models: Models, settings: Settings) -> OnnxNet:
    network = OnnxNet(require_onnx_net(settings), settings.device)
    if not models.for_net(network.signature):
        log.warning(
            "No model of the full tier was fitted for %s on this light model, so prices stay "
            "light; `plyodds train-full` tries one",
            network.name,
        )
    return network


_worker: _Worker


def _start(pricing: PricingOptions) -> None:
    global _worker
    _worker = _Worker(pricing, engines=1)


def _price_in_worker(games: list[PgnGame]) -> list[PricedGame]:
    return _worker.price_keeping_engines(games)
