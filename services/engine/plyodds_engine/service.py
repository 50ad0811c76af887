"""The engine service: a Stockfish worker, an Lc0 worker, or both."""

import asyncio
from collections.abc import Sequence

from plyodds_common.bus.base import Bus
from plyodds_common.errors import InputError
from plyodds_common.runtime.service import Service
from plyodds_common.settings import Settings
from plyodds_common.store.base import Store
from plyodds_engine.lc0.backends import open_backend
from plyodds_engine.lc0.worker import Lc0Worker
from plyodds_engine.stockfish.locate import check_tables, stockfish_or_warning
from plyodds_engine.stockfish.pool import Pool
from plyodds_engine.stockfish.worker import StockfishWorker


class _WorkerGroup(Service):
    def __init__(self, workers: Sequence[Service]) -> None:
        self._workers = workers

    @property
    def busy(self) -> bool:
        return any(worker.busy for worker in self._workers)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for worker in self._workers:
                tasks.create_task(worker.run())


def build_workers(bus: Bus, store: Store, settings: Settings, kind: str) -> Service:
    """`kind` names the search that the pricer's model was fitted on."""
    backend = None if settings.worker == "stockfish" else open_backend(settings)
    if settings.worker == "lc0":
        if backend is None:
            raise InputError("PLYODDS_WORKER is lc0, so set PLYODDS_NET or PLYODDS_LC0")
        return Lc0Worker(bus, backend, settings)
    check_tables(settings)
    pool = Pool(stockfish_or_warning(settings), settings.engines, kind)
    engine = StockfishWorker(bus, store, pool, settings)
    if backend is None:
        return engine
    return _WorkerGroup([engine, Lc0Worker(bus, backend, settings, lambda: engine.overloaded)])
