"""From PGN files to tables, on every core, and cached so that it can be stopped and resumed."""

import hashlib
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.runtime.processes import WorkerPool
from plyodds_common.settings import usable_cores
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.tables.squads import PlayerList
from plyodds_lab.data.games import finished_games, least_rating
from plyodds_lab.data.probes import ProbeTable, Searcher, write_whole
from plyodds_lab.data.shards import Shard
from plyodds_lab.data.table import Table

T = TypeVar("T", bound=Table)
Job = Callable[[Shard], Iterable[T]]  # gives a table for each game; its repr keys the cache

_SHARD_GAMES = 200
_READERS = (
    *("plyodds_common.chess", "plyodds_common.ratings", "plyodds_ingest.pgn"),
    *("plyodds_lab.data.games", "plyodds_lab.data.shards", "plyodds_lab.data.table"),
    *("plyodds_lab.data.probes", "plyodds_pricer.features", "plyodds_pricer.game"),
)


@dataclass(frozen=True)
class Sources:
    """Which games to read, and where their probes come from."""

    files: Sequence[Path]
    table: ProbeTable
    birth_years: PlayerList
    cache: Path
    searcher: Searcher | None  # probes the games that the table lacks,
    probe_above: int  # if both players have this rating,
    probe_only: Sequence[tuple[str, int]] | None = None  # and it is listed by file and number
    min_rating: int = 0
    since: int = 0  # leaves out events that ended before this YYYYMMDD
    needs_probes: bool = False  # leaves out games that have only %eval

    def games_of(self, path: Path) -> Iterator[PgnGame]:
        return (game for game in finished_games(path) if least_rating(game) >= self.min_rating)


def build_table(
    sources: Sources,
    kind: type[T],
    job: Job[T],
    modules: Sequence[str],
    progress: Callable[[int], None],
    workers: int = 0,
) -> T:
    """Work is done again if any of `modules` changes. `progress` is told of each game."""
    recipe = hashlib.sha256(b"".join(map(_source, (*_READERS, *modules))) + repr(job).encode())
    workers = workers or usable_cores()
    parts: list[T] = []
    pending: deque[tuple[Future[None] | None, Path, int]] = deque()

    def collect(until: int) -> None:
        while len(pending) > until:
            future, path, size = pending.popleft()
            if future:
                future.result()
            if path.stat().st_size:
                with np.load(path) as saved:
                    parts.append(kind(**saved))
            progress(size)

    with WorkerPool(workers) as pool:
        for shard in _shards(sources):
            digest = recipe.copy()
            digest.update(shard.fingerprint().encode())
            path = sources.cache / "rows" / f"{digest.hexdigest()[:24]}.npz"
            future = None if path.exists() else pool.submit(_save, kind, job, shard, path)
            pending.append((future, path, len(shard.games)))
            collect(until=4 * workers)
        collect(until=0)
    if not parts:
        raise InputError(
            "no usable games: they must be finished, with both ratings, "
            "and have %eval comments or probes"
        )
    return kind.joined(parts)


def _source(module: str) -> bytes:
    spec = find_spec(module)
    assert spec and spec.origin
    path = Path(spec.origin)
    files = sorted(path.parent.rglob("*.py")) if spec.submodule_search_locations else [path]
    return b"".join(file.read_bytes() for file in files)


def _save(kind: type[T], job: Job[T], shard: Shard, path: Path) -> None:
    tables = list(job(shard))
    write_whole(path, kind.joined(tables).to_bytes() if tables else b"")


def _shards(sources: Sources) -> Iterator[Shard]:
    for path in sources.files:
        days = (game.day for game in finished_games(path))
        day = max((int(f"{each:%Y%m%d}") for each in days if each), default=0)
        if day >= sources.since:
            yield from _shards_of(sources, path, day)


def _shards_of(sources: Sources, path: Path, day: int) -> Iterator[Shard]:
    probed, listed = sources.table.of_file(path), _listed(sources, path)

    def to_probe(game: PgnGame) -> bool:
        wanted = least_rating(game) >= sources.probe_above and game.number in listed
        return wanted and sources.searcher is not None and game.number not in probed

    def usable(game: PgnGame) -> bool:
        evaluated = "%eval" in game.movetext and not sources.needs_probes
        return evaluated or game.number in probed or to_probe(game)

    stream = filter(usable, sources.games_of(path))
    while batch := list(islice(stream, _SHARD_GAMES)):
        plays = [sources.birth_years.with_ages(game.heading) for game in batch]
        people = [player for play in plays for player in (play.white, play.black)]
        unprobed = frozenset(game.number for game in batch if to_probe(game))
        yield Shard(
            games=batch,
            probes={game.number: probed[game.number] for game in batch if game.number in probed},
            to_probe=unprobed,
            searcher=sources.searcher if unprobed else None,
            birth_years=PlayerList(list(dict.fromkeys(p for p in people if p.birth_year))),
            day=day,
        )


def _listed(sources: Sources, path: Path) -> Container[int]:
    if sources.probe_only is None:
        return range(2**63)
    whole = path.resolve().as_posix()
    return {number for name, number in sources.probe_only if whole.endswith(f"/{name}")}
