"""Probes for the lab: from a table made earlier, from the cache, or from Stockfish."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from pydantic import TypeAdapter

from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.chess.names import slug
from plyodds_common.errors import InputError
from plyodds_common.messages import PROBE_NODES, Play, Search
from plyodds_engine.stockfish.pool import Pool
from plyodds_pricer.game.timeline import GameTimeline

Searches = list[Search | None]  # by ply

_COLUMNS = ["file", "game", "ply", "depth", "scores", "moves", "by_depth"]
_SEARCHES = TypeAdapter(Searches)


class ProbeTable:
    """A Parquet file with a row per position, whose `file` is the end of a PGN's path."""

    def __init__(self, path: Path | None) -> None:
        try:
            frame = pl.read_parquet(path, columns=_COLUMNS) if path else None
        except (OSError, pl.exceptions.PolarsError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{path} is not a table of probes: {cause}") from error
        self._by_file = {} if frame is None else frame.partition_by("file", as_dict=True)

    def of_file(self, path: Path) -> dict[int, pl.DataFrame]:
        """Each game's rows, by its number."""
        for (name,), rows in self._by_file.items():
            if path.resolve().as_posix().endswith(f"/{name}"):
                games = rows.sort("ply").partition_by("game", as_dict=True)
                return {number: game for (number,), game in games.items()}
        return {}


def searches_from(rows: pl.DataFrame) -> Searches:
    return [
        Search(nodes=PROBE_NODES, **row) if row["depth"] else None
        for row in rows.select(_COLUMNS[3:]).iter_rows(named=True)
    ]


@dataclass(frozen=True)
class Searcher:
    """Keeps each game's searches on disk, so that interrupted work is not lost."""

    program: str
    cache: Path

    def search(self, play: Play, plies: Sequence[int], nodes: int = PROBE_NODES) -> Searches:
        return asyncio.run(self._search(play, plies, nodes))

    async def engine_name(self) -> str:
        async with Pool(self.program, 1) as pool:
            if pool.name is None:
                raise InputError(f"{self.program} does not start")
            return pool.name

    async def _search(self, play: Play, plies: Sequence[int], nodes: int) -> Searches:
        async with Pool(self.program, 1) as pool:
            name = line_hashes(play.start_fen, [*play.moves, str(list(plies))])[-1]
            path = self.cache / "searches" / f"{slug(pool.name or 'none')}-{nodes}" / f"{name}.json"
            if path.exists():
                return _SEARCHES.validate_json(path.read_bytes())
            positions = GameTimeline(play).positions
            found = [
                None
                if positions[ply].certain
                else await pool.search(play.start_fen, play.moves[:ply], nodes)
                for ply in plies
            ]
        write_whole(path, _SEARCHES.dump_json(found))
        return found


def write_whole(path: Path, content: bytes) -> None:
    """So that an interruption never leaves half a file in the cache."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
