"""Going on where a run in one process stopped.

Deployed services find their state in Redis. Here the store died with the process, and so did the
messages in transit, so it is filled again from the journal: what that lacks is worked out anew.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from plyodds.runtime.run_files import RunFile, run_files
from plyodds_common.messages import Analysis, Message
from plyodds_common.store.base import Store
from plyodds_common.store.keys import cache_key, saved_key, snapshot_key
from plyodds_dashboard.journal.index import JournalIndex
from plyodds_dashboard.journal.progress import GameProgress, Progress
from plyodds_dashboard.journal.writer import FILE_NAME
from plyodds_engine.stockfish.worker import sent_key
from plyodds_ingest.source import Published, Source
from plyodds_pricer.game_pricer import PARTIAL_HISTORY
from plyodds_pricer.service import save_input

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class EarlierRun:
    """A run that this process goes on with, or shows."""

    file: RunFile
    progress: Progress

    @cached_property
    def games(self) -> Sequence[GameProgress]:
        return list(self.progress.games())

    def published(self) -> Published:
        unpriced = {each.game.game for each in self.games if not _is_priced(each)}
        return Published(
            self.progress.heartbeat,
            self.progress.rounds(),
            {each.game.game: each.game for each in self.games},
            unpriced,
            {each.game.game for each in self.games if _is_settled(each)},
        )

    async def fill(self, store: Store, source: Source, search_kind: str) -> None:
        """Put in the store what each service had left there."""
        heartbeat = self.progress.heartbeat
        event, feed = heartbeat.event, str(heartbeat.feed).encode()
        latest = max((each.game.round for each in self.games), default=0)
        needed = [g for g in self.games if g.game.round == latest or not _is_settled(g)]
        # A full store drops the oldest caches, and the engine's are the ones that can be spared.
        for each in needed:
            for line in _final_lines(each):
                await store.put_field(sent_key(each.game, search_kind), line, feed)
        for each in needed:
            game, body = each.game, each.game.model_dump_json().encode()
            for analysis in self._priced_searches(each):
                await save_input(store, analysis)
            await save_input(store, game)
            if each.current:
                price = each.current.model_dump_json().encode()
                await store.put_field(snapshot_key(event, "prices"), game.game, price)
            if _is_settled(each):  # the market will not hear of it again
                await store.put_field(cache_key(event, "positions"), game.game, body)
        for number in self.progress.rounds_forecast():
            await store.put_field(saved_key(event, "runs:forecasted"), str(number), feed)
        if source.start:
            first = Message(**heartbeat.stamp()).model_copy(update={"event_time": source.start})
            await store.put(cache_key(event, "books-start"), first.model_dump_json().encode())

    def _priced_searches(self, game: GameProgress) -> Iterator[Analysis]:
        lines = _final_lines(game)
        analyses = self.progress.analyses(game.game.game)
        return (each for each in analyses if each.line in lines and not each.net)


def find_earlier_run(data: Path, event: str, inputs: str, held: ExitStack) -> EarlierRun | None:
    """The latest with these inputs that no other process is playing. `held` keeps it ours."""
    files = run_files(data, inputs)
    if not (files and (data / FILE_NAME).is_file()):
        return None
    index = held.enter_context(closing(JournalIndex(data / FILE_NAME)))
    for file in files:
        if not (file.finished or file.lock(held)):
            log.warning("Another process is playing this into %s, so its run is left to it", data)
            continue
        index.catch_up()  # its last owner may only just have gone
        if progress := Progress.of(index, event, file.feed):
            return EarlierRun(file, progress)
    return None


def _final_lines(game: GameProgress) -> set[str]:
    return {price.line for price in game.priced.values() if PARTIAL_HISTORY not in price.flags}


def _is_priced(game: GameProgress) -> bool:
    price, now = game.current, game.game
    return price is not None and (price.ply, price.result) == (len(now.moves), now.result)


def _is_settled(game: GameProgress) -> bool:
    whole = len(_final_lines(game)) > len(game.game.moves)
    return game.game.result != "*" and whole and _is_priced(game)
