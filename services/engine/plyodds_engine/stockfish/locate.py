"""Finding Stockfish, or fetching it."""

import logging
import os
import shutil
from pathlib import Path

from plyodds_common.errors import InputError, PlyoddsError, UnreachableError
from plyodds_common.runtime import apt
from plyodds_common.settings import Settings

log = logging.getLogger(__name__)


class NoEngineError(PlyoddsError):
    """Stockfish is not installed, and could not be fetched."""

    def __init__(self, cause: object) -> None:
        super().__init__(
            f"no Stockfish ({cause}). Get it with `apt install stockfish`, `brew install "
            "stockfish` or from stockfishchess.org, then put it on PATH or set PLYODDS_STOCKFISH"
        )


def find_stockfish(settings: Settings) -> str:
    """The setting, then PATH, /usr/games and the cache, unpacking the package there if need be."""
    if settings.stockfish == "none":
        raise NoEngineError("PLYODDS_STOCKFISH is none")
    if settings.stockfish:
        if named := shutil.which(settings.stockfish):
            return named
        raise InputError(f"PLYODDS_STOCKFISH={settings.stockfish} is not a program")
    unpacked = settings.cache / "stockfish"
    places = [os.environ.get("PATH", ""), "/usr/games", str(unpacked / "usr" / "games")]
    if found := shutil.which("stockfish", path=os.pathsep.join(places)):
        return found
    log.info("Unpacking the distribution's Stockfish into %s", unpacked)
    try:
        apt.unpack(["stockfish"], unpacked)
    except UnreachableError as error:
        raise NoEngineError(error) from error
    return str(unpacked / "usr" / "games" / "stockfish")


def stockfish_or_warning(settings: Settings) -> str | None:
    try:
        return find_stockfish(settings)
    except NoEngineError as error:
        log.warning("%s. Until then games are priced from ratings alone (tier `ratings`)", error)
        return None


def check_tables(settings: Settings) -> int:
    """Count the Syzygy tables. Stockfish would pass over a wrong folder in silence."""
    counts = {
        folder: len(list(Path(folder).glob("*.rtbw")))
        for folder in (settings.syzygy.split(os.pathsep) if settings.syzygy else ())
    }
    for folder, count in counts.items():
        if not count and not any(Path(folder).glob("*.rtbz")):
            raise InputError(f"PLYODDS_SYZYGY: {folder} holds no Syzygy tables")
    return sum(counts.values())
