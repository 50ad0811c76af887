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
from plyodds_common.messages import ONE_LINE, PROBE_NODES, THREE_LINES, Play, Search
from plyodds_engine.stockfish.pool import Pool
from plyodds_pricer.game.timeline import GameTimeline

Searches = list[Search | None]  # by ply

_COLUMNS = ["file", "game", "ply", "depth", "scores", "moves", "by_depth"]
_ONE_LINE_COLUMNS = ["pv", "bound", "recheck"]
_SEARCHES = TypeAdapter(Searches)


class ProbeTable:
    """Probes made earlier: a Parquet file, or a folder of them, with a row per position.

    A row's `file` is the end of a PGN's path. `kind` names the search, and is None for no table.
    """

    def __init__(self, path: Path | None) -> None:
        try:
            frame = _read_table(path) if path else None
        except (OSError, pl.exceptions.PolarsError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{path} is not a table of probes: {cause}") from error
        self.kind = None if frame is None else _kind_of(frame)
        self._by_file = {} if frame is None else frame.partition_by("file", as_dict=True)

    def of_file(self, path: Path) -> dict[int, pl.DataFrame]:
        """Each game's rows, by its number."""
        for (name,), rows in self._by_file.items():
            if path.resolve().as_posix().endswith(f"/{name}"):
                games = rows.sort("ply").partition_by("game", as_dict=True)
                return {number: game for (number,), game in games.items()}
        return {}


def _read_table(path: Path) -> pl.DataFrame:
    frame = pl.read_parquet(path / "*.parquet" if path.is_dir() else path)
    return frame.select(_COLUMNS + (_ONE_LINE_COLUMNS if _kind_of(frame) == ONE_LINE else []))


def _kind_of(rows: pl.DataFrame) -> str:
    return ONE_LINE if "recheck" in rows.columns else THREE_LINES


def searches_from(rows: pl.DataFrame) -> Searches:
    kind = _kind_of(rows)
    return [
        Search(nodes=PROBE_NODES, kind=kind, **row) if row["depth"] else None
        for row in rows.drop(_COLUMNS[:3]).iter_rows(named=True)
    ]


@dataclass(frozen=True)
class Searcher:
    """Stockfish for the lab. Each game's searches are kept on disk, so no work is done twice."""

    program: str
    cache: Path
    kind: str = THREE_LINES

    def search(self, play: Play, plies: Sequence[int], nodes: int = PROBE_NODES) -> Searches:
        return asyncio.run(self._search(play, plies, nodes))

    async def engine_name(self) -> str:
        async with Pool(self.program, 1) as pool:
            if pool.name is None:
                raise InputError(f"{self.program} does not start")
            return pool.name

    async def _search(self, play: Play, plies: Sequence[int], nodes: int) -> Searches:
        async with Pool(self.program, 1, self.kind) as pool:
            if pool.name is None:
                raise self._failure()
            name = line_hashes(play.start_fen, [*play.moves, str(list(plies))])[-1]
            # Three-line searches stay where earlier releases cached them.
            kind = "" if self.kind == THREE_LINES else f"-{self.kind}"
            folder = f"{slug(pool.name)}-{nodes}{kind}"
            path = self.cache / "searches" / folder / f"{name}.json"
            positions = GameTimeline(play).positions
            wanted = [not positions[ply].certain for ply in plies]
            found = _SEARCHES.validate_json(path.read_bytes()) if path.exists() else []
            if list(map(bool, found)) == wanted:
                return found
            found = [
                await pool.search(play.start_fen, play.moves[:ply], nodes) if is_open else None
                for ply, is_open in zip(plies, wanted, strict=True)
            ]
        if list(map(bool, found)) != wanted:
            raise self._failure()
        write_whole(path, _SEARCHES.dump_json(found))
        return found

    def _failure(self) -> InputError:
        """To go on without a game's probes would quietly give another model."""
        return InputError(
            f"{self.program} did not answer. Give the same command again: it goes on from here"
        )


def write_whole(path: Path, content: bytes) -> None:
    """So that an interruption never leaves half a file in the cache."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
