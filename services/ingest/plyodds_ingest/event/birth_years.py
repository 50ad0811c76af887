"""Birth years by FIDE id: from Lichess for a few players, from FIDE's list for many. Cached."""

import asyncio
import contextlib
import io
import json
import logging
import os
import tempfile
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import IO

from plyodds_common.tournament.model import Player
from plyodds_ingest.http import SourceError, chunks, open_client, request
from plyodds_ingest.lichess.client import Lichess
from plyodds_ingest.settings import SourceSettings, source_cache

log = logging.getLogger(__name__)

SOURCE = "FIDE"
LIST_PATH = "/download/players_list.zip"

_FEW = 30
_MAX_ZIP_BYTES = 512 * 2**20
_MAX_LIST_BYTES = 4 * 2**30
_LONGEST_LINE = 1000


class BirthYears:
    """The birth years that have been looked up so far, by FIDE id."""

    def __init__(self, settings: SourceSettings) -> None:
        self._settings = settings
        self._path = source_cache(settings.fide_url) / "birth-years.json"
        self._years = _read_cache(self._path)  # None where it is known to be unknown

    def with_age(self, player: Player) -> Player:
        year = self._years.get(player.fide_id or 0)
        if year is None or player.birth_year:
            return player
        return player.model_copy(update={"birth_year": year})

    def lacking(self, players: Collection[Player]) -> set[int]:
        if not self._settings.look_up_ages:
            return set()
        return {p.fide_id for p in players if p.fide_id and not p.birth_year} - self._years.keys()

    async def look_up(self, ids: Collection[int], lichess: Lichess) -> None:
        """They are added all at once, since each change of a player reprices the game."""
        found: dict[int, int | None] = {}
        try:
            if len(ids) > _FEW:
                log.info("Fetching FIDE's list, for the birth years of %d players", len(ids))
                found = dict.fromkeys(ids) | await self._from_fide(ids)
            else:
                for each in sorted(ids):
                    found[each] = await lichess.birth_year(each)
        finally:
            if found:
                self._years = _read_cache(self._path) | self._years | found
                self._save()

    async def _from_fide(self, ids: Collection[int]) -> dict[int, int]:
        with tempfile.TemporaryFile() as file:
            async with (
                open_client(self._settings.fide_url) as client,
                request(SOURCE, client, LIST_PATH) as reply,
            ):
                if not reply.is_success:
                    raise SourceError(f"{SOURCE} answered {reply.status_code} to {LIST_PATH}")
                async for chunk in chunks(SOURCE, reply, _MAX_ZIP_BYTES):
                    file.write(chunk)
            return await asyncio.to_thread(read_fide_list, file, ids)

    def _save(self) -> None:
        with contextlib.suppress(OSError):  # it only saves asking again
            self._path.parent.mkdir(parents=True, exist_ok=True)
            partial = self._path.with_suffix(f".{os.getpid()}")
            partial.write_text(json.dumps(self._years))
            partial.replace(self._path)


def _read_cache(path: Path) -> dict[int, int | None]:
    try:
        return {int(each): year for each, year in json.loads(path.read_text()).items()}
    except (OSError, ValueError, AttributeError):
        return {}


def read_fide_list(zipped: IO[bytes], ids: Collection[int]) -> dict[int, int]:
    """The list has fixed widths, which differ between its editions, so the header gives them."""
    wanted, years = {str(each).encode() for each in ids}, {}
    try:
        with zipfile.ZipFile(zipped) as archive:
            member = max(archive.infolist(), key=lambda each: each.file_size)
            if member.file_size > _MAX_LIST_BYTES:
                raise ValueError(f"it unpacks to over the limit of {_MAX_LIST_BYTES >> 30} GiB")
            with io.BufferedReader(archive.open(member), 2**20) as text:  # type: ignore[type-var]
                header = text.readline(_LONGEST_LINE)
                name, born = header.find(b"Name"), header.find(b"B-day")
                if min(name, born) < 1:
                    raise ValueError("it has no columns Name and B-day")
                while line := text.readline(_LONGEST_LINE):
                    if line[:name].strip() in wanted:
                        year = line.decode(errors="replace")[born : born + 4]
                        if year.isdecimal() and int(year) > 1900:
                            years[int(line[:name])] = int(year)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        raise SourceError(f"{SOURCE}'s list cannot be read: {error}") from error
    return years
